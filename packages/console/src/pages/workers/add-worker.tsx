import type { IssuedIdentity, WorkerRequest } from '@restoreproof/workflows/api';
import { post } from '../../api/client.ts';
import { useProject } from '../../shell/project.ts';
import { Field, Form } from '../../ui/form.tsx';
import { parseLabels } from './labels.ts';

export function AddWorker({ onIssued }: { onIssued(issued: IssuedIdentity): void }) {
  const project = useProject();

  async function add({ name = '', labels = '', capacity }: Record<string, string>) {
    const worker: WorkerRequest = {
      name,
      labels: parseLabels(labels),
      capacity: capacity ? Number(capacity) : null,
      redisIdentity: 'optional',
    };
    onIssued(await post<IssuedIdentity>(project.api('workers'), worker));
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
