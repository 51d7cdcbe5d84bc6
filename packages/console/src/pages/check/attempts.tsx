import type { CheckView, ExecutionView } from '@restoreproof/workflows/api';
import { formatDuration } from '@restoreproof/workflows/units';
import { Link } from 'wouter';
import { useProject } from '../../shell/project.ts';
import { sentenceCase } from '../../ui/format.ts';
import { Empty, Panel } from '../../ui/layout.tsx';
import { Table } from '../../ui/table.tsx';
import { Prose } from '../../ui/text.tsx';
import { Age, formatClockTime, formatMoment } from '../../ui/time.tsx';

export function Attempts({ check: { executions, attempts, definition } }: { check: CheckView }) {
  const project = useProject();
  return (
    <Panel title="Attempts" aside={`${attempts} of at most ${definition.attempts}`}>
      {executions.length === 0 ? (
        <Empty>No worker has taken this check.</Empty>
      ) : (
        <Table
          label="Attempts"
          rows={executions}
          keyOf={({ id }) => id}
          columns={[
            { title: 'Attempt', cell: ({ attempt }) => attempt },
            {
              title: 'Worker',
              cell: ({ worker }) => <Link href={project.page('workers', worker)}>{worker}</Link>,
            },
            { title: 'Outcome', kind: 'wide', cell: (execution) => <Prose text={outcomeOf(execution)} /> },
            {
              title: 'Slot used',
              kind: 'number',
              cell: ({ reservedAt, releasedAt }) =>
                releasedAt ? (
                  formatDuration(Date.parse(releasedAt) - Date.parse(reservedAt))
                ) : (
                  <Age since={reservedAt} />
                ),
            },
          ]}
        />
      )}
    </Panel>
  );
}

const reports = { evidence: 'It gave evidence.', stopped: 'It was stopped.', lost: 'Its workload was lost.' };

function outcomeOf({ reason, report, waitsFor }: ExecutionView): string {
  const cause = reason?.message ?? (report && reports[report]);
  return [cause, waitsFor && `Waiting for ${waitsFor}.`].filter(Boolean).join(' ');
}

const executionSteps: Record<string, string> = {
  reserved: 'slot reserved',
  started: 'workload started',
  held: 'held for a look inside',
  released: 'slot released',
};

export function Timeline({ check: { timeline } }: { check: CheckView }) {
  return (
    <Panel title="Timeline">
      <ol className="timeline">
        {timeline.map(({ at, subject, state, attempt }) => (
          <li
            key={`${subject} ${attempt} ${state} ${at}`}
            className={subject === 'check' ? 'milestone' : undefined}
          >
            <span>
              {subject === 'check'
                ? sentenceCase(state)
                : `Attempt ${attempt}: ${executionSteps[state] ?? state.replaceAll('_', ' ')}`}
            </span>
            <time dateTime={at} title={formatMoment(at)}>
              {formatClockTime(at)}
            </time>
          </li>
        ))}
      </ol>
    </Panel>
  );
}
