// What `doctor` runs inside the cluster. Each probe leaves its answer as JSON in its termination message.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { probePorts, scratchFolder, summaryFile } from './layout.ts';
import { listen, testEnforcement } from './network-probe.ts';

const probes = {
  listen: () => new Promise(() => listen(probePorts)),
  connect: (host: string) => testEnforcement(host, probePorts),
  /** That Node runs in the database's image at all. */
  image: async () => true,
  scratch: () =>
    writeFile(join(scratchFolder, 'probe'), 'probe').then(
      () => ({}),
      (error: Error) => ({ problem: error.message }),
    ),
  /** A listing is too long for a termination message, so it is the last line of the log. */
  async backups() {
    const { listSource } = await import('@restoreproof/verifier/list-source');
    const { source } = JSON.parse(process.env.RESTOREPROOF_TASK ?? '');
    const listing = await listSource(source, new AbortController().signal);
    await new Promise((written) => process.stdout.write(`${JSON.stringify(listing)}\n`, written));
    return true;
  },
  async source() {
    const { readSource } = await import('./source-probe.ts');
    return readSource(JSON.parse(process.env.RESTOREPROOF_TASK ?? ''));
  },
};

export type ProbeName = keyof typeof probes;

export async function runProbe([name, argument = '']: string[]): Promise<never> {
  await writeFile(summaryFile, JSON.stringify(await probes[name as ProbeName](argument)));
  process.exit();
}
