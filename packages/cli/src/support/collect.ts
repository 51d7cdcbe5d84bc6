// Gathers what an escalation needs. A part that cannot be had is noted, since a bundle is made when things are broken.
import { version } from '@restoreproof/service-kit/version';
import type { Finding, WorkerView } from '@restoreproof/workflows/api';
import { type CheckListItem, type CheckView, isVerdict } from '@restoreproof/workflows/api';
import type { Client } from '../client/client.ts';
import { ApiError } from '../client/errors.ts';
import { walkChain } from '../doctor/chain.ts';
import { explainCheck } from '../doctor/check.ts';
import { canRun } from '../doctor/workers.ts';

const listLimit = 100;
const timelinesShown = 20;

/** With `checkId`, the timelines, workers and diagnosis are only those of that check. */
export async function collectBundle(
  client: Client,
  checkId: string | undefined,
  onPart: (name: string) => void,
) {
  const missing: { part: string; cause: string }[] = [];

  async function part<Value>(name: string, read: () => Promise<Value>): Promise<Value | undefined> {
    onPart(name);
    try {
      return await read();
    } catch (error) {
      // Without a server or a token, nothing at all can be had.
      if (!(error instanceof ApiError) || error.status === undefined || error.status === 401) throw error;
      missing.push({ part: name, cause: error.message });
      return undefined;
    }
  }
  const list = <Item>(path: string, limit = listLimit) =>
    part(path, () => client.list<Item>(path, {}, limit));

  const subject = checkId ? await client.get<CheckView>(`checks/${checkId}`) : undefined;
  const recentChecks = await list<CheckListItem>('checks');
  const allWorkers = (await list<WorkerView>('workers', Infinity)) ?? [];

  const workers = [];
  for (const worker of allWorkers.filter((worker) => !subject || concerns(worker, subject))) {
    const { name } = worker;
    const log = await part(`the log of worker ${name}`, () =>
      client.get(`workers/${name}/logs`, { tail: 500 }),
    );
    const platform = await part(`the platform of worker ${name}`, () =>
      client.get(`workers/${name}/description`),
    );
    workers.push({ ...worker, log, platform });
  }

  const checks = subject ? [subject] : [];
  for (const id of subject ? [] : troubledChecks(recentChecks ?? [], allWorkers)) {
    const check = await part(`check ${id}`, () => client.get<CheckView>(`checks/${id}`));
    if (check) checks.push(check);
  }

  const diagnosis: Finding[] = [];
  await part('the diagnosis', async () => {
    for await (const finding of checkId ? explainCheck(client, checkId) : []) diagnosis.push(finding);
    for await (const step of walkChain(client, subject?.plan)) diagnosis.push(...[step].flat());
  });

  return {
    version: 1,
    createdAt: new Date().toISOString(),
    command: { version, node: process.versions.node, platform: process.platform },
    project: client.project,
    missing,
    diagnosis,
    workers,
    checks,
    recentChecks,
    plans: await list('plans'),
    channels: await list('channels'),
    changes: await list('changes'),
  };
}

function concerns(worker: WorkerView, { executions, definition }: CheckView): boolean {
  return canRun(worker, definition) || executions.some((execution) => execution.worker === worker.name);
}

/** Those that hold a slot, then those that wait or gave no verdict on their backup. */
function troubledChecks(recent: CheckListItem[], workers: WorkerView[]): string[] {
  const holding = workers.flatMap(({ slots }) => slots.map(({ checkId }) => checkId));
  const troubled = recent.filter(({ status }) => !isVerdict(status) || status === 'infrastructure_error');
  return [...new Set([...holding, ...troubled.map(({ id }) => id)])].slice(0, timelinesShown);
}
