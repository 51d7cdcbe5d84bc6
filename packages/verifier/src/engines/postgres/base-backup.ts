import { existsSync } from 'node:fs';
import { chmod, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../../problem.ts';
import { lastLine } from '../../programs/run.ts';
import type { RecoveryJob } from '../engine.ts';
import { setConfigurationAside } from './configuration.ts';
import { checkIndexes, localeProblem } from './indexes.ts';
import { findInstallations, majorOf, needsVersion } from './installations.ts';
import { listDatabases } from './queries.ts';
import { type Loaded, Server } from './server.ts';
import { firstError, machineProblem } from './server-log.ts';

/** Verifies a physical backup against its manifest, recovers it to consistency, and checks its indexes. */
export async function recoverBaseBackup(job: RecoveryJob): Promise<Loaded> {
  const read = (name: string) => readFile(join(job.path, name), 'latin1').catch(() => undefined);
  const version = (await read('PG_VERSION'))?.trim();
  if (!version || !existsSync(join(job.path, 'global/pg_control'))) {
    throw new Problem('backup_truncated', `The base backup lacks ${version ? 'pg_control' : 'PG_VERSION'}.`);
  }

  const installations = await findInstallations(job.wantedVersion);
  const installation = installations.find(({ major }) => major === majorOf(version));
  if (!installation) {
    const installed = installations.map((candidate) => candidate.version).join(', ');
    throw needsVersion(majorOf(version), installed, 'A base backup runs only on the version that made it.');
  }
  const server = new Server(installation, job);

  const label = await read('backup_label');
  if (label?.includes('INCREMENTAL FROM LSN')) {
    throw new Problem(
      'format_unsupported',
      'The base backup is incremental, and cannot be restored without those before it.',
      'Combine them with pg_combinebackup, and verify the result.',
    );
  }
  const [, startTime, zone = ''] = /^START TIME: (\S+ \S+) (\S+)/m.exec(label ?? '') ?? [];
  if (startTime) job.madeAt(Date.parse(`${startTime}Z`), { zoneUnknown: !/^(UTC|GMT)$/.test(zone) });

  const control = (await server.run('pg_controldata', [job.path])).stdout;
  if (!label) requireStoppedServer(control, job);

  await verifyManifest(server, job);
  await recover(server, control, job);
  const databases = await listDatabases(server, 'template1');
  server.announce(databases.includes('postgres') ? 'postgres' : 'template1');
  for (const database of databases) await checkIndexes(server, database, job.notes);
  job.notes.notProved.push(
    "Recovery past the backup's end from archived WAL, and the server's own configuration files.",
  );
  return { server, databases };
}

/** Files that were copied one by one from a running server can recover without an error, and lack committed rows. */
function requireStoppedServer(control: string, { notes }: RecoveryJob): void {
  if (/^Database cluster state: +in /m.test(control)) {
    throw new Problem(
      'format_unsupported',
      'This is a copy of the data directory of a running server, with no backup_label. Nothing can show that it is whole.',
      'Take it with pg_basebackup, or stop the server first.',
    );
  }
  notes.warnings.push(
    'There is no backup_label, so this is a copy of a data directory. It is sound only if the server stayed stopped.',
  );
}

async function verifyManifest(server: Server, { path, notes }: RecoveryJob): Promise<void> {
  if (!existsSync(join(path, 'backup_manifest'))) {
    notes.notProved.push('That every file is as it was written: there is no backup_manifest.');
    return;
  }
  const { ok, stderr } = await server.run('pg_verifybackup', ['--quiet', path]);
  if (ok) return;

  // A file that was put beside the backup harms nothing.
  const errors = stderr
    .split('\n')
    .filter((line) => /error: /.test(line) && !/not in the manifest/.test(line));
  if (errors.length === 0 && /not in the manifest/.test(stderr)) return;
  const cause = (errors[0] ?? lastLine(stderr)).replace(/^.*?error: /, '').replaceAll(`${path}/`, '');
  if (/^"pg_tblspc\/(\d+)/.test(cause) && !existsSync(join(path, /pg_tblspc\/\d+/.exec(cause)?.[0] ?? ''))) {
    throw new Problem(
      'format_unsupported',
      'The base backup has a tablespace that lies outside of it.',
      'Take it with --format=tar, and keep all of its archives in one folder.',
    );
  }
  if (/could not find any WAL file|no start WAL/.test(cause)) throw withoutWal();
  throw new Problem('backup_corrupt', `The base backup does not match its manifest: ${cause}.`);
}

function withoutWal(): Problem {
  return new Problem(
    'restore_failed',
    'The base backup lacks the WAL that it needs to become consistent.',
    'Take it with --wal-method=stream, and keep pg_wal.tar beside base.tar. WAL from an archive is not fetched.',
  );
}

/** A server in recovery refuses to run with less of these than the one that wrote the WAL. */
const inheritedSettings = {
  max_connections: 'max_connections',
  max_worker_processes: 'max_worker_processes',
  max_prepared_transactions: 'max_prepared_xacts',
  max_locks_per_transaction: 'max_locks_per_xact',
};

async function recover(
  server: Server,
  control: string,
  { path, workFolder, destination }: RecoveryJob,
): Promise<void> {
  if (destination) await setConfigurationAside(path);
  // The backup's own configuration would archive WAL, follow a primary or load what is not here.
  for (const name of [
    'postgresql.auto.conf',
    'standby.signal',
    'recovery.signal',
    'postmaster.pid',
    'tablespace_map',
  ]) {
    await rm(join(path, name), { force: true });
  }
  await writeFile(join(path, 'postgresql.conf'), '');
  await writeFile(join(path, 'pg_hba.conf'), 'local all all trust\n');
  await writeFile(join(path, 'pg_ident.conf'), '');
  await chmod(path, 0o700);

  const settings: Record<string, string> = {
    wal_level: 'logical',
    max_replication_slots: '1000',
    allow_in_place_tablespaces: 'on',
  };
  for (const [setting, label] of Object.entries(inheritedSettings)) {
    const value = new RegExp(`^${label} setting: +(\\d+)`, 'm').exec(control)?.[1];
    if (value) settings[setting] = value;
  }

  // Single-user mode recovers the data, and needs no role: the superuser's name is unknown until then.
  const options = Object.entries({ ...settings, fsync: 'off', log_line_prefix: '%e ' }).flatMap(
    ([name, value]) => ['-c', `${name}=${value}`],
  );
  const { ok, stderr } = await server.run('postgres', ['--single', '-D', path, ...options, 'template1'], {
    input: `DROP ROLE IF EXISTS ${server.user};\nCREATE ROLE ${server.user} SUPERUSER LOGIN;\n`,
    cwd: workFolder,
  });
  const log = ok ? await server.start(path, settings) : stderr;
  if (log !== undefined) throw recoveryProblem(log);
}

function recoveryProblem(log: string): Problem {
  const locale = /initialized with LC_\w+ "([^"]+)"/.exec(log)?.[1];
  if (locale) return localeProblem(locale);
  if (/could not locate required checkpoint|WAL ends before/.test(log)) return withoutWal();
  if (/incompatible with server/.test(log)) {
    return new Problem(
      'version_mismatch',
      'The base backup is from another build of PostgreSQL, or another kind of machine.',
    );
  }
  const error = firstError(log);
  return (
    (error && machineProblem(error)) ??
    new Problem('restore_failed', `The base backup does not recover: ${error?.text ?? 'the server crashed'}.`)
  );
}
