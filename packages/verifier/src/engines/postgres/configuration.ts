// The configuration files of a data directory that the user will start.
import { existsSync } from 'node:fs';
import { appendFile, copyFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Notes } from '../../evidence.ts';
import { quoteLiteral } from '../identifiers.ts';
import { execute } from './queries.ts';
import { type Server, superuser } from './server.ts';

/** A base backup's own files could follow a primary, or write to production's archive. They are kept to be read. */
export async function setConfigurationAside(folder: string): Promise<void> {
  for (const name of ['postgresql.conf', 'postgresql.auto.conf', 'pg_hba.conf', 'pg_ident.conf']) {
    const file = join(folder, name);
    if (existsSync(file)) await copyFile(file, `${file}.from-backup`);
  }
}

/** Of what we started the server with, that which this data cannot start or work without. */
const neededSettings = `
  SELECT name, setting FROM pg_settings WHERE source = 'command line' AND (
    name IN ('shared_preload_libraries', 'cron.database_name', 'max_connections', 'max_prepared_transactions')
    OR name IN ('min_wal_size', 'track_commit_timestamp') AND setting <> boot_val
    OR name = 'max_wal_size' AND pg_size_bytes(current_setting('wal_segment_size')) > 2 ^ 28
    -- A subscription would take changes from production's publisher, which production would then never get.
    OR name = 'max_logical_replication_workers' AND EXISTS (SELECT FROM pg_subscription WHERE subenabled)
    OR name IN ('wal_level', 'max_replication_slots') AND EXISTS (SELECT FROM pg_replication_slots)
    OR name = 'allow_in_place_tablespaces' AND EXISTS (SELECT FROM pg_tablespace WHERE spcname !~ '^pg_'))`;

export async function keepNeededSettings(server: Server, database: string, notes: Notes): Promise<void> {
  const rows = await execute(server, database, neededSettings);
  if (rows.some(([name]) => name === 'max_logical_replication_workers')) {
    notes.warnings.push(
      'The subscriptions do not run. To start them, remove max_logical_replication_workers from postgresql.conf.',
    );
  }
  const lines = rows.map(([name, value]) => `${name} = ${quoteLiteral(String(value))}\n`);
  await appendFile(join(server.dataFolder, 'postgresql.conf'), lines.join(''));
}

export async function writeAccessRules(server: Server, owner: string): Promise<void> {
  const password = server.installation.major >= 14 ? 'scram-sha-256' : 'md5';
  const rules = [
    `# The accounts that pg_ident.conf names are ${superuser}. Every other role needs its password.`,
    `local  all  ${superuser}                peer map=administrators`,
    `local  all  all                     ${password}`,
    `host   all  all       127.0.0.1/32  ${password}`,
    `host   all  all       ::1/128       ${password}`,
  ];
  const accounts = [...new Set([owner, 'root', superuser])];
  const map = accounts.map((account) => `administrators  "${account}"  ${superuser}`);
  await writeFile(join(server.dataFolder, 'pg_hba.conf'), `${rules.join('\n')}\n`);
  await writeFile(join(server.dataFolder, 'pg_ident.conf'), `${map.join('\n')}\n`);
}
