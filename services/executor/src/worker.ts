import { collectionIntervalMs } from '@restoreproof/service-kit/idle-heartbeats';
import type { Logger } from '@restoreproof/service-kit/log';
import { repeat } from '@restoreproof/service-kit/repeat';
import { finishWithin, type Service } from '@restoreproof/service-kit/shutdown';
import { realClockAndIds } from '@restoreproof/service-kit/state';
import { answerQuestion, type RecentLog } from './answers.ts';
import { Session } from './core/session.ts';
import { Lease } from './lease.ts';
import type { Link } from './link/link.ts';
import type { Runtime } from './runtime.ts';

const tickMs = 200;
const renewalMs = 1000;
const duplicatePauseMs = 60_000;
const duplicateMessage =
  'Another process acts as this worker, so this one waits. Stop one of the two, or give each its own identity.';

export interface WorkerOptions {
  /** The worker closes it. */
  link: Link;
  runtime: Runtime;
  capacity: number;
  heartbeatMs: number;
  log: Logger;
  recentLog: RecentLog;
}

export interface RunningWorker extends Service {
  notReady(): string | undefined;
}

/** Connects a runtime to one worker's queues. */
export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { link, runtime, log } = options;
  const lease = new Lease(link);

  const canAwaitCollection = options.heartbeatMs >= 2 * collectionIntervalMs;
  const session = new Session({
    ...options,
    // Deadlines and pauses must not follow a clock that is set back.
    clockAndIds: { ...realClockAndIds, now: () => performance.timeOrigin + performance.now() },
    send: link.send,
    leaveIdleHeartbeat: canAwaitCollection ? link.leaveIdleHeartbeat : undefined,
    backlog: link.backlog,
    holdsIdentity: () => lease.isHeld(),
    answer: (question) => answerQuestion(question, options),
    enrol: link.enrol,
  });

  await runtime.open((executionId) => session.look(executionId));

  let commands: Service | undefined;
  let refusedAt: number | undefined;
  let linkFailure: string | undefined;

  async function keepIdentity(): Promise<void> {
    const claim = await lease.claim().catch((error: Error) => {
      linkFailure = error.message;
      throw error;
    });
    linkFailure = undefined;
    if (claim === 'kept') return;
    session.end();

    if (claim === 'gained') {
      refusedAt = undefined;
      commands ??= link.receive((message) => session.receive(message));
      session.tick();
      return;
    }

    // Commands are for the holder alone.
    await commands?.close();
    commands = undefined;
    if (claim === 'refused' && Date.now() > (refusedAt ?? 0) + duplicatePauseMs) {
      refusedAt = Date.now();
      log.error(duplicateMessage);
      await link.send({ epoch: 0, observations: [{ type: 'duplicate' }] });
    }
  }

  const duties = [
    repeat("Holding the worker's identity", renewalMs, log, keepIdentity),
    repeat('Supervising workloads', tickMs, log, async () => session.tick()),
  ];

  return {
    notReady() {
      if (refusedAt) return duplicateMessage;
      const reason = session.notReady();
      return reason && (linkFailure ?? reason);
    },
    async close() {
      await finishWithin(Promise.all(duties.map((duty) => duty.close())), 2000);
      await finishWithin(session.sayGoodbye(), 1000);
      await Promise.all([commands?.close(), runtime.close()]);
      await finishWithin(lease.release(), 1000);
      await link.close();
    },
  };
}
