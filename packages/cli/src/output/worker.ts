import type { WorkerView } from '@restoreproof/workflows/api';
import { formatLabels } from '@restoreproof/workflows/waiting';
import { fullTime, relativeTime, stateText } from './phrases.ts';
import { columns, details, section, table } from './table.ts';
import { type Text, toned } from './text.ts';

const slotsInUse = ({ slots, capacity }: WorkerView) => `${slots.length}/${capacity.effective}`;

function versionText({ version, update }: WorkerView): Text | null {
  return version && update !== 'current' ? toned('warning', `${version} (update ${update})`) : version;
}

export function workerTable(workers: WorkerView[]): Text[] {
  return table(
    workers,
    {
      name: (worker) => worker.name,
      state: (worker) => stateText(worker.state),
      slots: slotsInUse,
      labels: (worker) => formatLabels(worker.labels),
      runtime: (worker) => worker.runtime,
      version: versionText,
      seen: (worker) => worker.lastSeenAt && relativeTime(worker.lastSeenAt),
      note: (worker) => worker.reason,
    },
    'No workers. Add one with "restoreproof workers add NAME".',
  );
}

export function workerLines(worker: WorkerView): Text[] {
  const { configured, advertised, effective } = worker.capacity;
  const slots = worker.slots.map(({ checkId, plan, state, reservedAt, waitsFor }) => [
    checkId,
    plan,
    state,
    `reserved ${relativeTime(reservedAt)}`,
    `waits for ${waitsFor}`,
  ]);
  return [
    [`Worker ${worker.name}: `, stateText(worker.state)],
    ...details({
      'Takes no work': worker.reason,
      Labels: formatLabels(worker.labels),
      Capacity: `${effective} now (server's limit: ${configured ?? 'none'}, its own: ${advertised ?? 'unknown'})`,
      'Last seen': worker.lastSeenAt ? fullTime(worker.lastSeenAt) : 'never',
      Runtime: worker.runtime && `${worker.runtime} ${worker.runtimeVersion ?? ''}`,
      Version: versionText(worker),
      Image: worker.imageDigest,
      'Redis user': worker.access === 'token' ? 'none; it connects with its token' : worker.access,
      'Second process':
        worker.duplicateSeenAt && toned('warning', `used this identity ${fullTime(worker.duplicateSeenAt)}`),
    }),
    ...section('Slots in use', columns(slots, '  ')),
  ];
}
