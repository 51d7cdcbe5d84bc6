// dist/pod.js, the first process of every container in a workload's Pod.
//
// Fetching is not an init container: Kubernetes would then pull the database's image only after the download, and a
// wrong image would cost hours. The containers start together, and take turns.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { preventExitDeadlock } from '@restoreproof/verifier/exit-deadlock';
import { aheadFolder, hasHandover } from '@restoreproof/verifier/handover';
import { networkClosedFile, scratchFolder, turnsFolder } from './layout.ts';

type Mark = 'restorable' | `runnable-${string}` | 'fetched' | 'restored';

function leave(mark: Mark): void {
  writeFileSync(join(turnsFolder, mark), '');
}

async function waitUntil(holds: () => boolean): Promise<void> {
  for (let pauseMs = 5; !holds(); pauseMs = Math.min(pauseMs * 1.05, 500)) await setTimeout(pauseMs);
}

function waitFor(mark: Mark): Promise<void> {
  return waitUntil(() => existsSync(join(turnsFolder, mark)));
}

async function initialiseWhileFetching(): Promise<void> {
  const folder = join(scratchFolder, aheadFolder);
  await waitUntil(() => hasHandover(scratchFolder) || existsSync(folder));
  if (existsSync(folder)) await (await import('@restoreproof/verifier/recover')).initialiseAhead(folder);
}

async function runCommands(): Promise<void> {
  await waitFor('fetched');
  // The file is there where the Pod had egress to its source.
  if (existsSync(networkClosedFile)) await waitUntil(() => readFileSync(networkClosedFile, 'utf8') !== '');
  const clients = await import('@restoreproof/verifier/clients');
  await clients.runCommands(JSON.parse(String(process.env.RESTOREPROOF_COMMANDS)), scratchFolder);
}

async function enter(command: string[]): Promise<number> {
  const { openShell } = await import('@restoreproof/verifier/clients');
  return openShell(scratchFolder, { command, withNotes: command.length === 0 });
}

preventExitDeadlock();
// A first process has no default for this signal. Its end takes the container's other processes with it.
process.on('SIGTERM', () => process.exit(143));

// A Secret that was made from a file ends with a line break, which is no part of a password.
for (const [name, value = ''] of Object.entries(process.env)) {
  process.env[name] = value.replace(/^\uFEFF|\r?\n$/g, '');
}

switch (process.argv[2]) {
  case 'install':
    await (await import('./install.ts')).install();
    break;
  case 'hold':
    // `install` runs as this container's hook, and would die with it.
    await waitFor('restorable');
    break;
  case 'fetch':
    await waitFor('restorable');
    for (const name of process.env.RESTOREPROOF_AWAITED?.split(' ') ?? []) await waitFor(`runnable-${name}`);
    process.on('exit', (code) => code === 0 && leave('fetched'));
    // It may be serving logs to a restore that has ended without a word.
    void waitFor('restored').then(() => process.exit());
    await import('@restoreproof/verifier/main');
    break;
  case 'restore':
    leave('restorable');
    process.on('exit', () => leave('restored'));
    await initialiseWhileFetching();
    await waitUntil(() => hasHandover(scratchFolder));
    await import('@restoreproof/verifier/main');
    break;
  case 'commands':
    leave(`runnable-${process.argv[3]}`);
    // A restore that fails gives no command its turn.
    await Promise.race([runCommands(), waitFor('restored')]);
    process.exit();
    break;
  case 'enter':
    process.exit(await enter(process.argv.slice(3)));
    break;
  case 'probe':
    await (await import('./probes.ts')).runProbe(process.argv.slice(3));
    break;
  default:
    throw new Error('Only the executor runs this program, in its Pods.');
}
