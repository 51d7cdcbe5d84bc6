import { existsSync, globSync } from 'node:fs';
import { link, mkdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { readAt, readHead } from '../../bytes.ts';
import { Problem } from '../../problem.ts';
import { startChild } from '../../programs/children.ts';
import { noteComplaint } from '../../programs/complaints.ts';
import { findPrograms, requireProgram } from '../../programs/find.ts';
import { blameMachine, lastLine, run } from '../../programs/run.ts';
import { exitBeforeReady, socketFolder } from '../../programs/server.ts';
import type { RecoveryJob } from '../engine.ts';
import type { Recovered } from '../instance.ts';
import { compareVersions, meets, versionIn, wrongVersion } from '../versions.ts';
import { type Header, readHeader } from './header.ts';

export interface Product {
  name: 'redis' | 'valkey';
  title: string;
}

const settings = {
  port: '0',
  save: '',
  // With it on, the server ignores the RDB file.
  appendonly: 'no',
  databases: '1024',
};

const stockDatabases = 16;

/** Valkey installs itself under Redis's names too, so a program is known by what it says that it is. */
async function findServer({ name, title }: Product, wanted: string | undefined) {
  const servers = [];
  for (const path of findPrograms(`${name}-server`)) {
    const { stdout } = await run(path, ['--version']);
    if (stdout.startsWith('Redis') === (name === 'redis'))
      servers.push({ path, version: versionIn(stdout) ?? '0' });
  }
  if (servers.length === 0)
    throw new Problem('program_missing', `This backup needs ${name}-server, which is not installed.`);

  const [newest] = servers
    .filter(({ version }) => meets(version, wanted))
    .sort((a, b) => compareVersions(b.version, a.version));
  if (!newest)
    throw wrongVersion(
      title,
      wanted,
      servers.map(({ version }) => version),
    );
  return newest;
}

export async function recover(product: Product, job: RecoveryJob): Promise<Recovered> {
  const header = readHeader(await readHead(job.path));
  if (header?.madeAt) job.madeAt(header.madeAt);
  const { path: program, version } = await findServer(product, job.wantedVersion);
  job.runsOn(version);

  const load = (modules: string[]) => loadInto({ product, program, version, modules }, header, job);
  const { report, modules } = await load([]).catch((problem: Problem) => {
    const modules = problem.code === 'extension_missing' ? modulesOf(program) : [];
    return modules.length > 0 ? load(modules) : Promise.reject(problem);
  });
  const expired = Number(/^rdb_last_load_keys_expired:(\d+)/m.exec(report)?.[1] ?? 0);
  if (expired > 0)
    job.notes.warnings.push(`Keys that have expired since the backup were dropped: ${expired}.`);
  if ((await readAt(job.path, -8, 8)).every((byte) => byte === 0)) {
    job.notes.notProved.push(
      'That values are as they were written: the file was saved with rdbchecksum off.',
    );
  }
  const databases = [...report.matchAll(/^(db\d+):keys=(\d+)/gm)];
  const tables = databases.map(([, key = '', keys]) => ({ key, path: [key], rows: Number(keys) }));

  // The server only reads the file, so the backup itself is the data.
  const dataFolder = join(job.workFolder, 'data');
  await mkdir(dataFolder, { mode: 0o700 });
  await link(job.path, join(dataFolder, 'dump.rdb'));
  const count = Math.max(stockDatabases, ...tables.map(({ key }) => Number(key.slice(2)) + 1));
  return {
    contents: async () => ({ tables }),
    dataFolder,
    finish: async ({ path }) => ({
      start: [
        ...[program, '--dir', path, '--bind', '127.0.0.1'],
        ...(count > stockDatabases ? ['--databases', String(count)] : []),
        ...modules.flatMap((module) => ['--loadmodule', module]),
      ],
      connect: [requireProgram(`${product.name}-cli`)],
    }),
  };
}

/** Where Redis 8's image keeps JSON and the other types that its entrypoint loads. */
function modulesOf(program: string): string[] {
  return globSync(join(dirname(program), '../lib/redis/modules/*.so')).sort();
}

interface Launch {
  product: Product;
  program: string;
  version: string;
  modules: string[];
}

/** Gives the server's INFO once it has loaded the file. */
async function loadInto(
  { product, program, version, modules }: Launch,
  header: Header | undefined,
  job: RecoveryJob,
): Promise<{ report: string; modules: string[] }> {
  const unixsocket = join(await socketFolder(job.workFolder, job.cleanup), 'server.sock');
  const all = { ...settings, unixsocket, dir: dirname(job.path), dbfilename: basename(job.path) };
  const server = startChild(program, [
    ...Object.entries(all).flatMap(([name, value]) => [`--${name}`, value]),
    ...modules.flatMap((module) => ['--loadmodule', module]),
  ]);
  let log = '';
  server.process.stdout.setEncoding('latin1').on('data', (text: string) => {
    log = (log + text).slice(0, 64 * 1024);
  });

  const cli = requireProgram(`${product.name}-cli`);
  const info = async () =>
    existsSync(unixsocket) ? (await run(cli, ['-s', unixsocket, 'info'])).stdout : '';
  const exit = await exitBeforeReady(server, async () => /^loading:0/m.test(await info()));
  if (exit) {
    noteComplaint({ program, text: log });
    blameMachine(program, exit);
    throw explain(log + exit.stderr, header, `${product.title} ${version}`);
  }
  const url = 'redis://127.0.0.1';
  job.listensAt({
    url,
    socket: unixsocket,
    environment: { REDIS_URL: url, REDIS_SOCKET: unixsocket },
    client: [cli, '-s', unixsocket],
  });
  return { report: await info(), modules };
}

/** The log names keys, so none of it is quoted once loading has begun. */
function explain(log: string, header: Header | undefined, running: string): Problem {
  if (/Can't handle RDB format version|Wrong signature/.test(log)) {
    const needed = `${header?.product === 'valkey' ? 'Valkey' : 'Redis'} ${header?.serverVersion ?? 'of a newer version'}`;
    return new Problem(
      'version_mismatch',
      `The RDB file needs ${needed}, and the restore has ${running}.`,
      `Install ${needed}, or set the plan's engine and engineVersion to it, or name an image of that version.`,
    );
  }
  const module = /module (?:data I can't load: no matching module(?: type)?|type) '([\w-]{9})'/.exec(
    log,
  )?.[1];
  if (module)
    return new Problem('extension_missing', `The RDB file needs the module that provides ${module}.`);

  if (/Wrong RDB checksum|RDB CRC error/.test(log))
    return new Problem('backup_corrupt', "The RDB file's checksum is wrong.");
  if (/Unexpected EOF|Short read/i.test(log)) {
    return new Problem('backup_truncated', 'The RDB file ends early, or a length in it is damaged.');
  }
  if (/Out Of Memory allocating \d{1,10} bytes/i.test(log))
    return new Problem('engine_failed', `${running} ran out of memory.`);
  if (/Server initialized|Loading RDB/.test(log))
    return new Problem('backup_corrupt', `${running} cannot load the RDB file.`);
  return new Problem('engine_failed', `${running} did not start: ${lastLine(log)}`);
}
