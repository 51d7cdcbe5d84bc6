import type { IssuedIdentity, WorkerRequest } from '@restoreproof/workflows/api';
import { identityWarnings } from '@restoreproof/workflows/identity-warnings';
import { useState } from 'react';
import { post } from '../../api/client.ts';
import { useProject } from '../../shell/project.ts';
import { saveFile } from '../../ui/download.ts';
import { Field, Form } from '../../ui/form.tsx';
import { CodeBlock } from '../../ui/text.tsx';
import { parseLabels } from './labels.ts';

export function AddWorker() {
  const project = useProject();
  const [issued, setIssued] = useState<IssuedIdentity>();
  if (issued) return <NewIdentity issued={issued} />;

  async function add({ name = '', labels = '', capacity }: Record<string, string>) {
    const worker: WorkerRequest = {
      name,
      labels: parseLabels(labels),
      capacity: capacity ? Number(capacity) : null,
    };
    setIssued(await post<IssuedIdentity>(project.api('workers'), worker));
  }

  return (
    <Form verb="Add worker" submit={add}>
      <Field label="Name" name="name" required placeholder="frankfurt" />
      <Field
        label="Labels"
        name="labels"
        placeholder="site=fra"
        hint="Optional. A plan can ask for workers with these labels."
      />
      <Field
        label="Capacity"
        name="capacity"
        type="number"
        min={0}
        max={1000}
        hint="Optional. The most checks at once; the worker's own limit applies too."
      />
    </Form>
  );
}

function NewIdentity({ issued: { identity } }: { issued: IssuedIdentity }) {
  const file = `${identity.worker}.identity.json`;
  const helmCommand = [
    'helm install restoreproof-worker infra/helm/restoreproof-worker',
    '--namespace restoreproof --create-namespace --wait --timeout 10m',
    '--set image.repository=restoreproof',
    `--set-file identity.content=${file}`,
  ];

  return (
    <div className="stack">
      <p role="status">
        Worker <strong>{identity.worker}</strong> is added. Its identity file holds a password, and{' '}
        <strong>is offered only now</strong>.
      </p>
      <button
        type="button"
        className="primary"
        // biome-ignore lint/a11y/noAutofocus: the button that had the focus has just left the dialog.
        autoFocus
        onClick={() => saveFile(file, `${JSON.stringify(identity, null, 2)}\n`)}
      >
        Download the identity file
      </button>
      {identityWarnings(identity).map((warning) => (
        <p key={warning}>{warning}</p>
      ))}
      <p>To run it in Kubernetes, from a checkout of Restoreproof and with the name of your image:</p>
      <CodeBlock label="The command for Kubernetes">{helmCommand.join(' \\\n  ')}</CodeBlock>
      <p>
        To run it on a machine, put <code>identity: {file}</code> in a <code>worker.yaml</code>, and run:
      </p>
      <CodeBlock label="The command for a machine">restoreproof executor --config worker.yaml</CodeBlock>
    </div>
  );
}
