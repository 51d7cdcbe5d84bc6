// Replays an archive of WAL on top of a base backup, and leaves the cluster promoted and shut down.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import type { Notes } from '../../../evidence.ts';
import { logGap, outOfRange } from '../../../log-problems.ts';
import type { Problem } from '../../../problem.ts';
import type { Child } from '../../../programs/children.ts';
import type { LogArchive, RecoveryJob } from '../../engine.ts';
import { fieldOf } from '../backup-label.ts';
import type { Inheritance } from '../inheritance.ts';
import type { Server } from '../server.ts';
import { endedBeforeTarget, lacksWal, RecoveryLog, targetPrecedesBase } from './recovery-log.ts';
import { WalSupply } from './supply.ts';

/** It asks through the server's own stdout and stdin, which are our pipes. */
const restoreCommand = 'echo %f %p && read -r status && exit $status';

/** A status above 125 makes the server give up. Any other but 0 would have it open as if the log had ended. */
const answers = { restored: 0, none: 1, abort: 200 };

export interface ReplayResult {
  /** The server's log, if it could not be promoted. */
  failure: string | undefined;
  /** A server that has stopped at a hole can still be looked at. */
  gap: Problem | undefined;
}

interface Setting {
  server: Server;
  inheritance: Inheritance;
  label: string | undefined;
  job: RecoveryJob;
}

export async function replayWal(archive: LogArchive, setting: Setting): Promise<ReplayResult> {
  const { inheritance, label, job } = setting;
  const startedAt = performance.now();
  const ownTimeline = Number(fieldOf(label, 'START TIMELINE') ?? inheritance.timeline);
  const timeline = Math.max(archive.timeline ?? 0, ownTimeline);
  const supply = await WalSupply.open({
    archive,
    cluster: inheritance.cluster,
    timeline,
    dataFolder: job.path,
    stagingFolder: join(job.workFolder, 'wal'),
  });
  await writeFile(join(job.path, 'recovery.signal'), '');

  const log = new RecoveryLog();
  const run = (target: Record<string, string>) =>
    runServer(supply, log, setting, {
      restore_command: restoreCommand,
      recovery_target_timeline: timeline === ownTimeline ? 'current' : String(timeline),
      recovery_target_action: 'promote',
      // A standby would refuse to go on where production raised a setting, and nothing asks it before the end.
      hot_standby: 'off',
      wal_recycle: 'off',
      ...target,
    });

  let failure = await run(targetSettings(archive));
  if (targetPrecedesBase.test(failure ?? '')) throw outOfRange(archive);
  const hasEnded = !failure || endedBeforeTarget.test(failure) || lacksWal.test(failure);
  if (!hasEnded) return { failure, gap: undefined };

  const { name, fault, hasLater } = supply.end(log.stoppedAtTarget);
  if (!log.isConsistent && failure) throw logGap(`The WAL segment ${name} ${fault}.`, undefined);
  if (archive.time && mayHoldLaterCommits(archive, log)) throw outOfRange(archive);

  const hole = fault && hasLater ? `The WAL segment ${name} ${fault}, and later ones exist.` : undefined;
  const history = hole || log.stoppedAtTarget ? undefined : await supply.missingHistory();
  const cause = hole ?? (history && `${history} is missing or damaged, and that timeline has segments.`);
  if (!cause) noteEnd(supply, archive, log, job.notes);
  const logs = [...supply.replayed.values()];

  // With no commit after the target the server refuses to open, so it is sent to the last record that there was.
  if (failure) failure = await run(log.lastRecord ? { recovery_target_lsn: log.lastRecord } : {});
  await supply.close();

  const { reached } = log;
  await archive.replayed({
    reached,
    logs,
    isWhole: !cause && !fault,
    replayMs: performance.now() - startedAt,
  });
  return { failure, gap: cause ? logGap(cause, reached ?? archive.base.endedAt) : undefined };
}

function targetSettings({ target, time }: LogArchive): Record<string, string> {
  if (time) return { recovery_target_time: time.replace('T', ' ').replace('Z', '+00') };
  return target === 'backup' ? { recovery_target: 'immediate' } : {};
}

/** The server sees only the commits in the log. Those just before the base began are in its files already. */
function mayHoldLaterCommits({ time = '', base }: LogArchive, { reached }: RecoveryLog): boolean {
  return reached === undefined && Date.parse(time) < Math.min(base.startedAt + 1000, base.endedAt);
}

/** Resolves with the server's log unless it is promoted. It starts again where the WAL asks for higher settings. */
async function runServer(
  supply: WalSupply,
  log: RecoveryLog,
  setting: Setting,
  recoverySettings: Record<string, string>,
): Promise<string | undefined> {
  const { server, inheritance } = setting;
  const startedWith = inheritance.settings;
  supply.keepsAll = Number(startedWith.max_prepared_transactions) > 0;
  let answering: Promise<unknown> | undefined;

  async function answer({ process: { stdin, stdout } }: Child): Promise<unknown> {
    let problem: unknown;
    let hasReplayed = false;
    for await (const request of createInterface({ input: stdout })) {
      const [, name, target] = /^([0-9A-F]+(?:\.history)?) (pg_wal\/RECOVERY[A-Z]+)$/.exec(request) ?? [];
      if (!name || !target) continue;
      try {
        // It looks for a free timeline just before promotion puts our settings in the place of production's.
        if (hasReplayed && name.endsWith('.history')) await inheritance.refresh();
        hasReplayed ||= !name.endsWith('.history');
        supply.isConsistent = log.isConsistent;
        const isRestored = await supply.restore(name, join(setting.job.path, target));
        stdin.write(`${isRestored ? answers.restored : answers.none}\n`);
      } catch (error) {
        problem ??= error;
        stdin.write(`${answers.abort}\n`);
      }
    }
    return problem;
  }

  const failure = await inheritance.start(recoverySettings, (child) => {
    createInterface({ input: child.process.stderr }).on('line', (line) => log.read(line));
    answering = answer(child);
  });
  // What it logged before it was ready may still be in the pipe.
  if (!failure) await server.shutDown();
  supply.isConsistent = log.isConsistent;
  const problem = await answering;
  if (problem) throw problem;
  if (!failure) return undefined;

  await inheritance.refresh();
  const needsMore = /maximum number of prepared transactions/.test(failure);
  const canRetry = needsMore && !isDeepStrictEqual(startedWith, inheritance.settings);
  return canRetry ? runServer(supply, log, setting, recoverySettings) : failure;
}

function noteEnd(
  supply: WalSupply,
  { target, time }: LogArchive,
  log: RecoveryLog,
  { warnings }: Notes,
): void {
  const { name, fault } = supply.end(log.stoppedAtTarget);
  if (fault) {
    warnings.push(`The newest WAL segment, ${name}, ${fault}. It is no hole while it may still be written.`);
  }
  if (time && !log.stoppedAtTarget)
    warnings.push('The logs hold no commit after the target, so all of them were replayed.');
  const hole = supply.laterHole();
  if (hole)
    warnings.push(`After the target, the WAL segment ${hole} is missing. Recovery to the end would fail.`);
  if (target !== 'latest') return;

  const last = [...supply.replayed.values()].at(-1);
  if (!last) warnings.push('The archive holds no WAL from the base backup on. See that archiving works.');
  for (const [timeline, segments] of supply.otherTimelines()) {
    // Copying an archive gives its files times that are close together, and in no order.
    if (!last || !segments.some(({ storedAt }) => storedAt > last.storedAt + 60_000)) continue;
    warnings.push(
      `Timeline ${timeline} has newer WAL than timeline ${last.timeline}, which recovery follows. If production runs on it, take a new base backup.`,
    );
  }
}
