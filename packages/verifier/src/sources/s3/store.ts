import { fixedStart, isGlob, matches } from '../../names.ts';
import type { Store } from '../source.ts';
import { Bucket } from './bucket.ts';

export interface BucketLocation {
  url: string;
  endpoint?: string | undefined;
  region?: string | undefined;
}

export function splitUrl(url: string): { name: string; key: string } {
  const [, name = '', key = ''] = /^s3:\/\/([^/]+)\/?(.*)$/s.exec(url) ?? [];
  return { name, key };
}

/** All objects below a prefix, or those that a glob matches. */
export function bucketStore({ url, ...settings }: BucketLocation, signal: AbortSignal): Store {
  const { name, key } = splitUrl(url);
  const bucket = new Bucket(name, settings, signal);
  const root = isGlob(key) ? fixedStart(key).replace(/[^/]*$/, '') : key.replace(/([^/])$/, '$1/');
  return {
    location: url,
    async *list() {
      for await (const { key: found, modifiedAt, bytes } of bucket.list(root)) {
        if (found.endsWith('/') || (isGlob(key) && !matches(found, key))) continue;
        yield { path: found.slice(root.length), storedAt: modifiedAt, bytes };
      }
    },
    read: (path) => bucket.read({ key: root + path }),
  };
}
