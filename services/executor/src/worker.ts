import { collectionIntervalMs, leaveIdleHeartbeat } from '@restoreproof/service-kit/idle-heartbeats';
import type { Logger } from '@restoreproof/service-kit/log';
import {
  commandQueue,
  enrolmentQueue,
  observationQueue,
  type WorkerAddress,
} from '@restoreproof/service-kit/queue-names';
import { openReceiver, openSender, type Sender } from '@restoreproof/service-kit/queues';
import { connectRedis, firstContact } from '@restoreproof/service-kit/redis';
import { repeat } from '@restoreproof/service-kit/repeat';
import { finishWithin, type Service } from '@restoreproof/service-kit/shutdown';
import { realClockAndIds } from '@restoreproof/service-kit/state';
import type { Enrolment, IdleHeartbeat } from '@restoreproof/workflows/messages';
import type { Labels } from '@restoreproof/workflows/schemas';
import { answerQuestion, type RecentLog } from './answers.ts';
import { Session } from './core/session.ts';
import { Lease } from './lease.ts';
import type { Runtime } from './runtime.ts';

const tickMs = 200;
const renewalMs = 1000;
const duplicatePauseMs = 60_000;
const duplicateMessage =
  'Another process acts as this worker, so this one waits. Stop one of the two, or give each its own identity.';

export interface WorkerOptions {
  address: WorkerAddress;
  redisUrl: string;
  /** Set for a worker that holds the services' own Redis URL, and so adds itself. */
  enrolWith?: Labels | undefined;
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
  const { address, redisUrl, enrolWith: labels, runtime, log } = options;
  const connection = connectRedis(redisUrl, 'wait', log);
  const leaseConnection = connectRedis(redisUrl, 'fail', log);
  const contact = Promise.all([connection, leaseConnection].map(firstContact));

  const lease = new Lease(leaseConnection, address);
  const observations = openSender(observationQueue(address), connection);
  const enrolments: Sender<Enrolment> | undefined = labels && openSender(enrolmentQueue, connection);

  async function leaveWhileListening(heartbeat: IdleHeartbeat): Promise<boolean> {
    // A worker that cannot take commands must go offline, or it would be given checks.
    if (connection.status !== 'ready') throw new Error('Redis cannot be reached.');
    return leaveIdleHeartbeat(leaseConnection, address, heartbeat);
  }

  const canAwaitCollection = options.heartbeatMs >= 2 * collectionIntervalMs;
  const session = new Session({
    ...options,
    // Deadlines and pauses must not follow a clock that is set back.
    clockAndIds: { ...realClockAndIds, now: () => performance.timeOrigin + performance.now() },
    send: observations.send,
    leaveIdleHeartbeat: canAwaitCollection ? leaveWhileListening : undefined,
    backlog: observations.backlog,
    holdsIdentity: () => lease.isHeld(),
    answer: (question) => answerQuestion(question, options),
    enrol:
      labels &&
      (async () => enrolments?.send({ ...address, labels }, `${address.project}/${address.worker}`)),
  });

  await runtime.open((executionId) => session.look(executionId));
  await contact;

  let commands: Service | undefined;
  let refusedAt: number | undefined;

  async function keepIdentity(): Promise<void> {
    const claim = await lease.claim();
    if (claim === 'kept') return;
    session.end();

    if (claim === 'gained') {
      refusedAt = undefined;
      commands ??= openReceiver(commandQueue(address), { connection, log, concurrency: 4 }, async (message) =>
        session.receive(message),
      );
      session.tick();
      return;
    }

    // Commands are for the holder alone.
    await commands?.close();
    commands = undefined;
    if (claim === 'refused' && Date.now() > (refusedAt ?? 0) + duplicatePauseMs) {
      refusedAt = Date.now();
      log.error(duplicateMessage);
      await observations.send({ epoch: 0, observations: [{ type: 'duplicate' }] });
    }
  }

  const duties = [
    repeat("Holding the worker's identity", renewalMs, log, keepIdentity),
    repeat('Supervising workloads', tickMs, log, async () => session.tick()),
  ];

  return {
    notReady: () => (refusedAt ? duplicateMessage : session.notReady()),
    async close() {
      await finishWithin(Promise.all(duties.map((duty) => duty.close())), 2000);
      await finishWithin(session.sayGoodbye(), 1000);
      await Promise.all([commands?.close(), observations.close(), enrolments?.close(), runtime.close()]);
      await finishWithin(lease.release(), 1000);
      connection.disconnect();
      leaseConnection.disconnect();
    },
  };
}
