import { resolve } from 'node:path';
import { engines } from '@restoreproof/verifier/engines/registry';
import type { Source, Task } from '@restoreproof/workflows/schemas';
import { type Command, Option } from 'commander';
import { resolveSource } from '../configuration/paths.ts';
import { UsageError } from '../exit.ts';

export const sourceHelp = 'a path, a glob, s3://..., https://..., restic:REPOSITORY or borg:REPOSITORY';

export interface SourceOptions {
  engine?: Task['engine'];
  engineVersion?: string;
  path?: string;
  host?: string;
  tag?: string[];
  archive?: string;
  endpoint?: string;
  allowEmpty?: boolean;
}

/** The options that say what a plan would, for a source that is given as an argument. */
export function sourceOptions(command: Command): Option[] {
  const options = [
    new Option('--engine <name>', 'where the backup has no header that says so').choices(
      engines.map(({ name }) => name),
    ),
    new Option('--engine-version <version>', 'restore on this version only'),
    new Option('--path <inside>', 'the backup inside a snapshot or an archive'),
    new Option('--host <name>', 'restic: only snapshots from this host'),
    new Option('--tag <tag>', 'restic: only snapshots with this tag; may be repeated').argParser(
      (tag, earlier: string[] = []) => [...earlier, tag],
    ),
    new Option('--archive <glob>', 'Borg: only archives with such a name'),
    new Option('--endpoint <url>', 'S3: the address of a compatible store'),
    new Option('--allow-empty', 'let a backup with no rows or files pass'),
  ];
  for (const option of options) command.addOption(option);
  return options;
}

function sourceFrom(argument: string, { path, host, tag, archive, endpoint }: SourceOptions): Source {
  const [, type, repository = ''] = /^(restic|borg):(.*)$/s.exec(argument) ?? [];
  const scheme = type ?? /^([a-z][a-z0-9+]*):\/\//.exec(argument)?.[1];
  const misplaced = [
    host && scheme !== 'restic' && '--host is for restic',
    tag && scheme !== 'restic' && '--tag is for restic',
    archive && scheme !== 'borg' && '--archive is for Borg',
    endpoint && scheme !== 's3' && '--endpoint is for S3',
  ].find(Boolean);
  if (misplaced) throw new UsageError(`${misplaced}, and this source is another kind. Leave it out.`);
  if (argument === '' || (type && !repository))
    throw new UsageError(`The source is empty. Give ${sourceHelp}.`);

  const here = resolve();
  if (scheme === undefined) return resolveSource(here, { type: 'file', path: argument, inside: path });
  if (type === 'restic') return resolveSource(here, { type, repository, host, tags: tag, inside: path });
  if (type === 'borg') return resolveSource(here, { type, repository, archive, inside: path });
  if (scheme === 'https' && URL.canParse(argument)) return { type: scheme, url: argument, inside: path };
  if (/^s3:\/\/[^/]+\/./.test(argument)) return { type: 's3', url: argument, endpoint, inside: path };
  if (scheme === 's3')
    throw new UsageError('An S3 source is s3://BUCKET/KEY. The key may be a glob, such as *.dump.');
  throw new UsageError(`This ${scheme}:// source cannot be read. Give ${sourceHelp}.`);
}

/** Built without the schema, whose library takes longer to load than a small backup takes to verify. */
export function taskFrom(argument: string, options: SourceOptions): Task {
  const { engine, engineVersion, allowEmpty = false } = options;
  if (engineVersion !== undefined && !/^\d+(\.\d+){0,2}$/.test(engineVersion)) {
    throw new UsageError('--engine-version takes a version such as 17 or 8.4.');
  }
  return {
    source: sourceFrom(argument, options),
    engine,
    engineVersion,
    allowEmpty,
    timeout: '2h',
    assert: [],
  };
}
