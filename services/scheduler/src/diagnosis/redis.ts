// Whether Redis is set up to keep what it acknowledges. It reads INFO, since hosted Redis often refuses CONFIG.
import type { Connection } from '@restoreproof/service-kit/redis';
import type { Finding } from '@restoreproof/workflows/api';
import { formatSize } from '@restoreproof/workflows/units';
import { Cluster } from 'ioredis';

type Info = Record<string, string | undefined>;
type Trouble = Omit<Finding, 'link'>;

const nearlyFull = 0.9;

export async function diagnoseRedis(connection: Connection): Promise<Finding[]> {
  const nodes = connection instanceof Cluster ? connection.nodes('master') : [connection];
  const findings = await Promise.all(
    nodes.map(async (node, position) => {
      const link = nodes.length > 1 ? `Redis primary ${position + 1}` : 'Redis';
      const found = await node.info().then(parseInfo).then(judge, unreadable);
      return found.map((finding) => ({ link, ...finding }));
    }),
  );
  return findings.flat();
}

function parseInfo(text: string): Info {
  return Object.fromEntries(text.split('\r\n').map((line) => line.split(':', 2)));
}

function unreadable(error: Error): Trouble[] {
  return [
    {
      status: 'warning',
      message: `Its settings cannot be read: ${error.message}`,
      remedy: 'See for yourself that it has "appendonly yes" and "maxmemory-policy noeviction".',
    },
  ];
}

function judge(info: Info): Trouble[] {
  const troubles = [...troublesOf(info)];
  if (troubles.length > 0) return troubles;
  const version = info.valkey_version ? `Valkey ${info.valkey_version}` : `Redis ${info.redis_version}`;
  const used = formatSize(Number(info.used_memory));
  return [{ status: 'ok', message: `${version} holds ${used}, with an append-only file and no eviction.` }];
}

function* troublesOf(info: Info): Generator<Trouble> {
  const used = Number(info.used_memory);
  const limit = Number(info.maxmemory);

  if (info.aof_last_write_status === 'err' || info.rdb_last_bgsave_status === 'err') {
    yield {
      status: 'broken',
      message: 'Its last write to disk failed.',
      remedy: "Free or enlarge Redis' disk. Its own log has the cause.",
    };
  }
  if (limit > 0 && used >= nearlyFull * limit) {
    yield {
      status: used >= limit ? 'broken' : 'warning',
      message: `It holds ${formatSize(used)}, and its limit is ${formatSize(limit)}.`,
      remedy: 'Raise maxmemory, or shorten RESTOREPROOF_RETENTION.',
    };
  }
  if (info.maxmemory_policy !== 'noeviction') {
    yield {
      status: limit > 0 ? 'broken' : 'warning',
      message: `Its eviction policy is ${info.maxmemory_policy}, so at a memory limit it drops checks and messages.`,
      remedy: 'Set "maxmemory-policy noeviction".',
    };
  }
  if (info.aof_enabled !== '1') {
    yield {
      status: 'warning',
      message: 'It keeps no append-only file, so a restart loses checks that it acknowledged.',
      remedy: 'Set "appendonly yes", unless your provider keeps its writes in another way.',
    };
  }
}
