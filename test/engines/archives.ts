// The base backups and WAL archives that numbers.sh makes, and the ways in which they go bad.
import { cpSync, globSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { folderWith } from '../support/folder.ts';
import { backup } from './backups.ts';

async function noted(maker, name) {
  const [first, rows] = readFileSync(await backup(maker, name), 'utf8')
    .trim()
    .split('|');
  return [first, Number(rows)];
}

/** A time, and the rows at that time. */
export const moment = (maker, name) => noted(maker, `moments/${name}`);

/** A segment in the middle of the log, and the rows before it. */
export const victim = (maker) => noted(maker, 'victim');

export const rowsOf = ({ facts }) => facts.rows['postgres.public.numbers'];

export function filesIn(folder) {
  return globSync('**', { cwd: folder }).filter((path) => statSync(join(folder, path)).isFile());
}

export function fileOf(folder, name) {
  return join(
    folder,
    filesIn(folder).find((path) => basename(path).startsWith(name) && !path.includes('.backup')),
  );
}

/** With the files' times, which say when they were archived. */
export function copyWithTimes(path) {
  const copy = join(folderWith(), basename(path));
  cpSync(path, copy, { recursive: true, preserveTimestamps: true });
  return copy;
}

export function archivedAt(folder, time) {
  for (const path of filesIn(folder)) utimesSync(join(folder, path), new Date(time), new Date(time));
}

export async function upload(client, Bucket, prefix, folder) {
  const put = (path) =>
    client.send(
      new PutObjectCommand({ Bucket, Key: `${prefix}/${path}`, Body: readFileSync(join(folder, path)) }),
    );
  const paths = filesIn(folder).values();
  await Promise.all(
    Array.from({ length: 8 }, async () => {
      for (const path of paths) await put(path);
    }),
  );
}
