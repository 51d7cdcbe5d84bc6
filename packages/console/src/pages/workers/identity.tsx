import type { IssuedIdentity } from '@restoreproof/workflows/api';
import type { Identity } from '@restoreproof/workflows/schemas';
import {
  type HelmVerb,
  helmCommandWithIdentity,
  helmCommandWithToken,
  identityWarnings,
  machineCommand,
  urlWarnings,
} from '@restoreproof/workflows/worker-setup';
import { serverUrl } from '../../api/prefix.ts';
import { saveFile } from '../../ui/download.ts';
import { OneTimeSecret } from '../../ui/one-time-secret.tsx';
import { CodeBlock } from '../../ui/text.tsx';

interface Props {
  issued: IssuedIdentity;
  /** Whether it replaces an identity that an executor already has. */
  isRotation?: boolean;
  forget(): void;
}

export function NewIdentity({ issued, isRotation, forget }: Props) {
  const { worker, token, image, identity } = issued;
  const setup = { url: issued.url ?? serverUrl, token, image };
  const verb = isRotation ? 'upgrade' : 'install';

  return (
    <OneTimeSecret title={`The identity of ${worker.name}`} forget={forget}>
      {(markSaved) => (
        <div className="stack">
          <p role="status">
            Worker <strong>{worker.name}</strong> {isRotation ? 'has a new identity' : 'is added'}. Its token
            is in these commands, and <strong>is shown only now</strong>.
          </p>
          <button
            type="button"
            className="primary"
            onClick={() => {
              saveFile(`${worker.name}.token`, token);
              markSaved();
            }}
          >
            Download the token
          </button>
          {urlWarnings(setup.url).map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
          <div className="stack" onCopy={markSaved}>
            <p>
              In Kubernetes, from a checkout of Restoreproof{!image && ' and with the name of your image'}:
            </p>
            <CodeBlock label="The command for Kubernetes">{helmCommandWithToken(verb, setup)}</CodeBlock>
            <p>On a machine:</p>
            <CodeBlock label="The command for a machine">{machineCommand(setup)}</CodeBlock>
          </div>
          {identity && <RedisIdentity identity={identity} verb={verb} image={image} onSaved={markSaved} />}
        </div>
      )}
    </OneTimeSecret>
  );
}

interface RedisProps {
  identity: Identity;
  verb: HelmVerb;
  image: string | null;
  onSaved(): void;
}

function RedisIdentity({ identity, verb, image, onSaved }: RedisProps) {
  const file = `${identity.worker}.identity.json`;

  function save() {
    saveFile(file, `${JSON.stringify(identity, null, 2)}\n`);
    onSaved();
  }

  return (
    <>
      <h3>To connect it to Redis instead</h3>
      <p>
        Its identity file holds a password. {identityWarnings(identity).join(' ')} On a machine, run{' '}
        <code>restoreproof executor --identity {file}</code>. In Kubernetes:
      </p>
      <CodeBlock label="The command for Redis">{helmCommandWithIdentity(verb, image, file)}</CodeBlock>
      <button type="button" onClick={save}>
        Download the identity file
      </button>
    </>
  );
}
