// Barman Cloud's layout: SERVER/base/ID/ holds backup.info and tar archives, and SERVER/wals/ holds the WAL.
//
// It is read without barman-cloud-restore, which unpacks wherever an archive's paths and links lead, and would do so
// here with the credentials at hand.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Source } from '@restoreproof/workflows/schemas';
import { extract } from '../../containers/extract.ts';
import { tarEntries } from '../../containers/tar.ts';
import { unwrap } from '../../containers/unwrap.ts';
import { Problem } from '../../problem.ts';
import type { Workspace } from '../../workspace.ts';
import { meantName } from '../meant-name.ts';
import { Bucket, type StoredObject } from '../s3/bucket.ts';
import { bucketStore, splitUrl } from '../s3/store.ts';
import type { Backup, ListBackups, ListValues, OpenStore, SourceContext } from '../source.ts';

type Barman = Extract<Source, { type: 'barman' }>;

function open(source: Barman, { signal }: SourceContext) {
  const { name, key } = splitUrl(source.url);
  return { bucket: new Bucket(name, source, signal), prefix: key.replace(/([^/])$/, '$1/') };
}

/** A prefix may hold other things too. */
async function serversAt(bucket: Bucket, prefix: string): Promise<string[]> {
  const names = await bucket.folders(prefix);
  const areServers = await Promise.all(names.map((name) => isServer(bucket, `${prefix}${name}/`)));
  return names.filter((_, index) => areServers[index]);
}

async function isServer(bucket: Bucket, folder: string): Promise<boolean> {
  return (await bucket.folders(folder)).some((name) => name === 'base' || name === 'wals');
}

export const listValues: ListValues<'barman'> = async (source, _key, context) => {
  const { bucket, prefix } = open(source, context);
  return (await serversAt(bucket, prefix)).map((name) => ({ name }));
};

async function serverFolder(
  bucket: Bucket,
  prefix: string,
  wanted: string | undefined,
): Promise<string | undefined> {
  // Credentials may be good for one server's folder alone.
  const named = wanted === undefined ? prefix : `${prefix}${wanted}/`;
  if (await isServer(bucket, named)) return named;
  const server = meantName('server', wanted, await serversAt(bucket, prefix));
  return server && `${prefix}${server}/`;
}

export const listBackups: ListBackups<'barman'> = async (source, context) => {
  const { bucket, prefix } = open(source, context);
  const folder = await serverFolder(bucket, prefix, source.server);
  if (folder === undefined) return [];

  const logs: OpenStore = async ({ signal }) =>
    bucketStore({ ...source, url: bucket.urlOf(`${folder}wals/`) }, signal);
  const objects = await Array.fromAsync(bucket.list(`${folder}base/`));
  const byId = Map.groupBy(objects, ({ key }) => key.slice(`${folder}base/`.length).split('/')[0] ?? '');
  const backups = await Promise.all([...byId].map(([id, own]) => backupOf(id, own, bucket, logs)));
  return backups.filter((backup) => backup !== undefined);
};

/** Undefined for one that has failed, or is not finished. */
async function backupOf(
  id: string,
  objects: StoredObject[],
  bucket: Bucket,
  logs: OpenStore,
): Promise<Backup | undefined> {
  const infoFile = objects.find(({ key }) => key.endsWith('/backup.info'));
  const info = infoFile ? await text(bucket.read({ key: infoFile.key })) : '';
  const field = (name: string) => new RegExp(`^${name}=(?!None$)(.*)`, 'm').exec(info)?.[1];
  if (!infoFile || field('status') !== 'DONE') return undefined;

  const endedAt = Date.parse(field('end_time')?.replace(' ', 'T') ?? '') || infoFile.modifiedAt;
  const [segment, offset] = [field('end_wal'), field('end_xlog')];
  const isPlaced = segment && offset && /^[0-9A-F]+\/[0-9A-F]+$/.test(offset);
  const position = isPlaced ? { timeline: Number.parseInt(segment.slice(0, 8), 16), offset } : undefined;
  const tablespaces = [...(field('tablespaces') ?? '').matchAll(/', (\d+), '/g)].map(([, oid = '']) => oid);
  const location = bucket.urlOf(infoFile.key.slice(0, -'backup.info'.length));

  async function restoreInto(folder: string, workspace: Workspace): Promise<void> {
    if (field('snapshots_info')) {
      throw new Problem(
        'format_unsupported',
        `The backup ${id} is a set of disk snapshots, which are not in the bucket.`,
      );
    }
    for (const part of ['data', ...tablespaces]) {
      // A large one is split into several archives.
      const archives = objects.filter(({ key }) => new RegExp(`/${part}(_\\d+)?\\.tar(\\.\\w+)?$`).test(key));
      requireAll(archives, part, location);
      for (const archive of archives) {
        const { chunks } = await unwrap(bucket.read(archive), workspace.privateFolder);
        await extract(
          tarEntries(chunks),
          part === 'data' ? folder : join(folder, 'pg_tblspc', part),
          workspace,
        );
      }
    }
    if (!existsSync(join(folder, 'backup_label'))) {
      throw new Problem(
        'backup_truncated',
        `${location} lacks its last archive, which has the backup_label.`,
      );
    }
  }

  return {
    location,
    name: id,
    createdAt: endedAt,
    bytes: objects.reduce((sum, { bytes }) => sum + bytes, 0),
    recorded: { span: { startedAt: endedAt, endedAt, ...(position && { position }) }, logs },
    open: async () => ({
      kind: 'base',
      engine: 'postgres',
      format: 'postgres-basebackup',
      containers: ['barman'],
      isVerified: false,
      restoreInto,
    }),
  };
}

/** They are named PART.tar, PART_0001.tar and so on. */
function requireAll(archives: StoredObject[], part: string, location: string): void {
  const numbers = new Set(archives.map(({ key }) => Number(/_(\d+)\.tar[^/]*$/.exec(key)?.[1] ?? 0)));
  for (let number = 0; number < Math.max(numbers.size, 1); number += 1) {
    const name = number === 0 ? part : `${part}_${String(number).padStart(4, '0')}`;
    if (!numbers.has(number))
      throw new Problem('backup_truncated', `${location} lacks the archive ${name}.tar.`);
  }
}
