// What `up -f` does with its file. It holds no token to call the API with.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { channels, StorageUnavailableError } from '@restoreproof/service-kit/state';
import {
  type ApplyRequest,
  applyRequestSchema,
  type Difference,
  startFile,
} from '@restoreproof/workflows/api';
import { type Configuration, channelsOf } from '@restoreproof/workflows/schemas';
import { recordApply } from './api/record-change.ts';
import { apply } from './engine/apply.ts';
import type { SchedulerTransaction } from './engine/outbox.ts';
import { Refusal } from './engine/refusal.ts';
import { registerProject } from './projects.ts';
import type { SchedulerStore } from './state/store.ts';
import { plans, startDefinitions } from './state/tables.ts';

export interface StartOutcome {
  differences: Difference[];
  /** What was changed or removed on the server since the file last changed it, and so was left as it is. */
  kept: { kind: Difference['kind']; name: string; removed: boolean }[];
}

/** Applies what has changed in the file since the last time. So a restart undoes nothing that was done since. */
export async function applyAtStart(
  store: SchedulerStore,
  { project, ...content }: Configuration,
): Promise<StartOutcome> {
  try {
    await registerProject(store, project);
    return await store.transact(project, (tx) => applyEdits(tx, applyRequestSchema.parse(content)));
  } catch (error) {
    if (!(error instanceof StorageUnavailableError)) throw error;
    throw new Refusal('unavailable', `The configuration was not applied. ${error.message} Check its URL.`);
  }
}

export function describeKept({ kind, name, removed }: StartOutcome['kept'][number]): string {
  return (
    `The ${kind} ${name} was ${removed ? 'removed from' : 'changed on'} the server after this file set it, and stays so. ` +
    'To go back to the file, run "restoreproof apply -f FILE".'
  );
}

async function applyEdits(tx: SchedulerTransaction, file: ApplyRequest): Promise<StartOutcome> {
  const edited = await noteEdits(tx, file);
  const editedPlans = file.plans.filter((plan) => edited.has(plan));
  const needed = new Set(editedPlans.flatMap(channelsOf));

  const kept: StartOutcome['kept'] = [];
  const storedPlans = await definitionsOf(
    tx.getMany(
      plans,
      file.plans.map(({ name }) => name),
    ),
  );
  const storedChannels = await definitionsOf(tx.all(channels));
  const writtenChannels = file.channels.filter(
    (channel) => edited.has(channel) || (needed.has(channel.name) && !storedChannels.has(channel.name)),
  );
  const written = new Set<object>([...editedPlans, ...writtenChannels]);

  for (const [kind, listed, stored] of [
    ['plan', file.plans, storedPlans],
    ['channel', file.channels, storedChannels],
  ] as const) {
    for (const definition of listed) {
      const { name } = definition;
      if (written.has(definition) || isDeepStrictEqual(stored.get(name), definition)) continue;
      kept.push({ kind, name, removed: !stored.has(name) });
    }
  }

  const request = { ...file, plans: editedPlans, channels: writtenChannels };
  const result = await apply(tx, request);
  recordApply(tx, startFile, request, result);
  return { differences: result.differences.filter(({ action }) => action !== 'unlisted'), kept };
}

/** Remembers the file's definitions, and gives those that it did not have in this form the last time. */
async function noteEdits(tx: SchedulerTransaction, file: ApplyRequest): Promise<Set<object>> {
  const before = new Map((await tx.all(startDefinitions)).map(({ id, sha256 }) => [id, sha256]));
  const edited = new Set<object>();

  for (const [kind, listed] of Object.entries({ plan: file.plans, channel: file.channels })) {
    for (const definition of listed) {
      const id = `${kind}/${definition.name}`;
      const sha256 = createHash('sha256').update(JSON.stringify(definition)).digest('hex');
      if (before.get(id) !== sha256) {
        edited.add(definition);
        tx.put(startDefinitions, { id, sha256 });
      }
      before.delete(id);
    }
  }
  for (const id of before.keys()) tx.delete(startDefinitions, id);
  return edited;
}

async function definitionsOf(
  rows: Promise<{ definition: { name: string } }[]>,
): Promise<Map<string, object>> {
  return new Map((await rows).map(({ definition }) => [definition.name, definition]));
}
