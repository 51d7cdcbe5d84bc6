export interface Header {
  product: 'redis' | 'valkey';
  serverVersion?: string;
  madeAt?: number;
  /** Commands may follow the RDB data. */
  startsAppendOnlyFile: boolean;
}

/** An RDB file starts with its format's version, and with fields that each begin with the byte FA. */
export function readHeader(head: Buffer): Header | undefined {
  const text = head.toString('latin1', 0, 256);
  if (!/^(REDIS\d{4}|VALKEY\d{3})/.test(text)) return undefined;

  const field = /\xfa.(valkey)-ver.([\d.]+)/s.exec(text) ?? /\xfa.(redis)-ver.([\d.]+)/s.exec(text);
  const seconds = /\xfa.ctime\xc2(.{4})/s.exec(text)?.[1];
  return {
    product: text.startsWith('VALKEY') || field?.[1] === 'valkey' ? 'valkey' : 'redis',
    serverVersion: field?.[2],
    madeAt: seconds ? Buffer.from(seconds, 'latin1').readUInt32LE() * 1000 : undefined,
    startsAppendOnlyFile: ['aof-base', 'aof-preamble'].some((name) => text.includes(`${name}\xc0\x01`)),
  };
}
