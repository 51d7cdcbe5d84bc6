import type { Logger } from '@restoreproof/chassis/log';
import { repeat } from '@restoreproof/chassis/repeat';
import { finishWithin, type Service } from '@restoreproof/chassis/shutdown';
import { Reader } from '@restoreproof/chassis/state/reader';
import { projects } from '@restoreproof/chassis/state/shared-tables';
import type { Storage } from '@restoreproof/chassis/state/storage';
import { serverScope } from '@restoreproof/chassis/state/store';
import { defaultProject } from '@restoreproof/workflows/schemas/names';
import type { Reviewer } from './alarms/reviewer.ts';
import { readAudience } from './audience.ts';
import type { Courier } from './delivery/courier.ts';
import type { Keyring } from './evidence/keyring.ts';
import type { Notary } from './evidence/notary.ts';
import type { ReporterEnvironment } from './settings.ts';
import { pruneHistory } from './state/retention.ts';
import type { ReporterStore } from './state/store.ts';

interface Options {
  store: ReporterStore;
  schedulerStorage: Storage;
  courier: Courier;
  reviewer: Reviewer;
  notary: Notary;
  keyring: Keyring;
  settings: ReporterEnvironment;
  log: Logger;
}

/** The work that no event starts. */
export function startDuties(options: Options): Service {
  const { schedulerStorage, keyring, log } = options;
  const byProject = new Map<string, Service[]>();

  const serverDuties = [
    repeat('Looking for new projects', 1000, log, async () => {
      const rows = await new Reader(schedulerStorage, serverScope).all(projects);
      for (const project of [defaultProject, ...rows.map(({ name }) => name)]) {
        if (!byProject.has(project)) byProject.set(project, projectDuties(project, options));
      }
    }),
    repeat('Keeping the signing key', 5000, log, async () => {
      await keyring.refresh();
    }),
  ];

  return {
    async close() {
      await Promise.all(serverDuties.map((duty) => duty.close()));
      await finishWithin(Promise.all([...byProject.values()].flat().map((duty) => duty.close())), 2000);
    },
  };
}

function projectDuties(project: string, options: Options): Service[] {
  const { store, schedulerStorage, courier, reviewer, notary, settings } = options;
  const { RESTOREPROOF_DELIVERY_RETENTION: logMs, RESTOREPROOF_RETENTION: envelopesMs } = settings;
  const log = options.log.child({ project });

  return [
    repeat('Retrying deliveries', 500, log, () => courier.sweep(project)),
    repeat('Reviewing alarms', 1000, log, async () => {
      await reviewer.review(project, await readAudience(new Reader(schedulerStorage, project)));
    }),
    repeat('Archiving envelopes', 1000, log, () => notary.archive(project)),
    repeat('Pruning history', Math.min(logMs, envelopesMs, 60_000), log, async () => {
      await pruneHistory(store, project, logMs);
      await notary.prune(project, envelopesMs);
    }),
  ];
}
