// dist/pod.js, the first process of every container in a workload's Pod.
//
// Fetching is not an init container: Kubernetes would then pull the database's image only after the download, and a
// wrong image would cost hours. Both containers start together, and take turns.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { turnsFolder } from './layout.ts';

type Mark = 'restorable' | 'fetched';

function leave(mark: Mark): void {
  writeFileSync(join(turnsFolder, mark), '');
}

async function waitFor(mark: Mark): Promise<void> {
  for (let pauseMs = 5; !existsSync(join(turnsFolder, mark)); pauseMs = Math.min(pauseMs * 1.05, 500)) {
    await setTimeout(pauseMs);
  }
}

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
    process.on('exit', (code) => code === 0 && leave('fetched'));
    await import('@restoreproof/verifier/main');
    break;
  case 'restore':
    leave('restorable');
    await waitFor('fetched');
    await import('@restoreproof/verifier/main');
    break;
  case 'probe':
    await (await import('./probes.ts')).runProbe(process.argv.slice(3));
    break;
  default:
    throw new Error('Only the executor runs this program, in its Pods.');
}
