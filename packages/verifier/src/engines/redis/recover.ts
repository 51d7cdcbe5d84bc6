import { existsSync, globSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Problem } from '../../problem.ts';
import { type Child, startChild } from '../../programs/children.ts';
import { noteComplaint } from '../../programs/complaints.ts';
import { findPrograms, requireProgram } from '../../programs/find.ts';
import { blameMachine, run } from '../../programs/run.ts';
import { exitBeforeReady, shutDown, socketFolder } from '../../programs/server.ts';
import type { RecoveryJob } from '../engine.ts';
import type { Recovered } from '../instance.ts';
import { compareVersions, meets, versionIn, wrongVersion } from '../versions.ts';
import { type DataFiles, layOut } from './data-files.ts';
import { explain, refuseFailedCommands } from './errors.ts';

export interface Product {
  name: 'redis' | 'valkey';
  title: string;
}

const settings = {
  port: '0',
  save: '',
  // By itself the server would drop a cut command and go on, or rewrite the files.
  'aof-load-truncated': 'no',
  'auto-aof-rewrite-percentage': '0',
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
  const dataFolder = join(job.workFolder, 'data');
  await mkdir(dataFolder, { mode: 0o700 });
  const files = await layOut(job, dataFolder);
  if (files.header?.madeAt && job.format === 'rdb') job.madeAt(files.header.madeAt);
  const { path: program, version } = await findServer(product, job.wantedVersion);
  job.runsOn(version);

  const load = (modules: string[]) =>
    loadInto({ product, program, version, modules, dataFolder }, files, job);
  const { server, report, modules } = await load([]).catch((problem: Problem) => {
    const modules = problem.code === 'extension_missing' ? modulesOf(program) : [];
    return modules.length > 0 ? load(modules) : Promise.reject(problem);
  });
  const figure = (name: string) => Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(report)?.[1] ?? 0);
  const expired = figure('rdb_last_load_keys_expired') + figure('expired_keys');
  if (expired > 0)
    job.notes.warnings.push(`Keys that have expired since the backup were dropped: ${expired}.`);
  const databases = [...report.matchAll(/^(db\d+):keys=(\d+)/gm)];
  const tables = databases.map(([, key = '', keys]) => ({ key, path: [key], rows: Number(keys) }));

  const count = Math.max(stockDatabases, ...tables.map(({ key }) => Number(key.slice(2)) + 1));
  return {
    contents: async () => ({ tables }),
    dataFolder,
    async finish({ path }) {
      await shutDown(server);
      return {
        start: [
          ...[program, '--dir', path, '--bind', '127.0.0.1', ...asOptions(files.settings)],
          ...(count > stockDatabases ? ['--databases', String(count)] : []),
          ...modules.flatMap((module) => ['--loadmodule', module]),
        ],
        connect: [requireProgram(`${product.name}-cli`)],
      };
    },
  };
}

function asOptions(values: Record<string, string>): string[] {
  return Object.entries(values).flatMap(([name, value]) => [`--${name}`, value]);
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
  dataFolder: string;
}

/** Gives the server's INFO once it has loaded the file. */
async function loadInto(
  { product, program, version, modules, dataFolder }: Launch,
  files: DataFiles,
  job: RecoveryJob,
): Promise<{ server: Child; report: string; modules: string[] }> {
  const unixsocket = join(await socketFolder(job.workFolder, job.cleanup), 'server.sock');
  const server = startChild(program, [
    ...asOptions({ ...settings, ...files.settings, unixsocket, dir: dataFolder }),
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
    throw explain(log + exit.stderr, {
      header: files.header,
      running: `${product.title} ${version}`,
      file: job.format === 'rdb' ? 'RDB file' : 'append-only file',
    });
  }
  const url = 'redis://127.0.0.1';
  job.listensAt({
    url,
    socket: unixsocket,
    environment: { REDIS_URL: url, REDIS_SOCKET: unixsocket },
    client: [cli, '-s', unixsocket],
  });
  if (job.format === 'rdb') return { server, report: await info(), modules };

  const loaded = await info();
  refuseFailedCommands(log);
  // Commands load expired keys too, which go when they are first looked at.
  for (const [, index = ''] of loaded.matchAll(/^db(\d+):keys=\d+,expires=[1-9]/gm))
    await run(cli, ['-s', unixsocket, '-n', index, '--scan'], { maxOutput: 0 });
  return { server, report: await info(), modules };
}
