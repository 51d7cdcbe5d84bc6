// A relative path in a configuration file is relative to that file.
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Channel, Source } from '@restoreproof/workflows/schemas';

/** Such as `s3:host/bucket`, `ssh://host/path` or `user@host:path`. */
const remoteRepository = /^[^/]*:/;

/** `folder` is absolute. */
export function resolvePath(folder: string, path: string): string {
  if (path.startsWith('~/')) return join(homedir(), path.slice(2));
  return isAbsolute(path) ? path : join(folder, path);
}

export function resolveSource(folder: string, source: Source): Source {
  // A path on a volume is relative to the volume.
  if ('volume' in source) return source;
  if (source.type === 'file') return { ...source, path: resolvePath(folder, source.path) };
  if ('repository' in source && !remoteRepository.test(source.repository)) {
    return { ...source, repository: resolvePath(folder, source.repository) };
  }
  return source;
}

/** Any of a channel's values may be given as `{ file: PATH }`. */
export function resolveChannel(folder: string, channel: Channel): Channel {
  return JSON.parse(JSON.stringify(channel), (key, value) =>
    key === 'file' && typeof value === 'string' ? resolvePath(folder, value) : value,
  );
}
