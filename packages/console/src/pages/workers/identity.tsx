import type { IssuedIdentity } from '@restoreproof/workflows/api';
import { identityWarnings } from '@restoreproof/workflows/worker-setup';
import { saveFile } from '../../ui/download.ts';
import { OneTimeSecret } from '../../ui/one-time-secret.tsx';
import { CodeBlock } from '../../ui/text.tsx';

interface Props {
  issued: IssuedIdentity;
  /** Whether it replaces an identity that an executor already has. */
  isRotation?: boolean;
  forget(): void;
}

export function NewIdentity({ issued: { identity }, isRotation, forget }: Props) {
  if (!identity) return null;
  const file = `${identity.worker}.identity.json`;

  return (
    <OneTimeSecret title={`The identity of ${identity.worker}`} forget={forget}>
      {(markSaved) => (
        <div className="stack">
          <p role="status">
            Worker <strong>{identity.worker}</strong> {isRotation ? 'has a new identity' : 'is added'}. Its
            identity file holds a password, and <strong>is offered only now</strong>.
          </p>
          <button
            type="button"
            className="primary"
            onClick={() => {
              saveFile(file, `${JSON.stringify(identity, null, 2)}\n`);
              markSaved();
            }}
          >
            Download the identity file
          </button>
          {identityWarnings(identity).map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
          {isRotation ? <HowToReplace file={file} /> : <HowToStart file={file} />}
        </div>
      )}
    </OneTimeSecret>
  );
}

function HowToStart({ file }: { file: string }) {
  const helmCommand = [
    'helm install restoreproof-worker infra/helm/restoreproof-worker',
    '--namespace restoreproof --create-namespace --wait --timeout 10m',
    '--set image.repository=restoreproof',
    `--set-file identity.content=${file}`,
  ];
  return (
    <>
      <p>To run it in Kubernetes, from a checkout of Restoreproof and with the name of your image:</p>
      <CodeBlock label="The command for Kubernetes">{helmCommand.join(' \\\n  ')}</CodeBlock>
      <p>
        To run it on a machine, put <code>identity: {file}</code> in a <code>worker.yaml</code>, and run:
      </p>
      <CodeBlock label="The command for a machine">restoreproof executor --config worker.yaml</CodeBlock>
    </>
  );
}

function HowToReplace({ file }: { file: string }) {
  const helmCommand = [
    'helm upgrade restoreproof-worker infra/helm/restoreproof-worker',
    '--namespace restoreproof --reuse-values',
    `--set-file identity.content=${file}`,
  ];
  return (
    <>
      <p>
        On a machine, put this file in the old one's place. The executor reads it by itself. In Kubernetes:
      </p>
      <CodeBlock label="The command for Kubernetes">{helmCommand.join(' \\\n  ')}</CodeBlock>
    </>
  );
}
