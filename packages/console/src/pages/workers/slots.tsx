import type { WorkerView } from '@restoreproof/workflows/api';
import { Link } from 'wouter';
import { useProject } from '../../shell/project.ts';
import { sentenceCase } from '../../ui/format.ts';
import { Empty, Panel } from '../../ui/layout.tsx';
import { Table } from '../../ui/table.tsx';
import { Age } from '../../ui/time.tsx';

export function HeldSlots({ workers }: { workers: WorkerView[] }) {
  const project = useProject();
  const slots = workers.flatMap(({ name, slots }) => slots.map((slot) => ({ ...slot, worker: name })));

  return (
    <Panel title="Held slots">
      {slots.length === 0 ? (
        <Empty>No slot is held.</Empty>
      ) : (
        <Table
          label="Held slots"
          rows={slots}
          keyOf={({ executionId }) => executionId}
          columns={[
            {
              title: 'Check',
              cell: ({ checkId, plan }) => (
                <Link className="name" href={project.page('checks', checkId)}>
                  {plan}
                </Link>
              ),
            },
            workers.length > 1 && { title: 'Worker', cell: ({ worker }) => worker },
            { title: 'State', cell: ({ state }) => sentenceCase(state) },
            { title: 'Waits for', kind: 'text', cell: ({ waitsFor }) => waitsFor },
            { title: 'Held for', kind: 'number', cell: ({ reservedAt }) => <Age since={reservedAt} /> },
          ]}
        />
      )}
    </Panel>
  );
}
