import type { EngineName } from '@restoreproof/workflows/schemas';
import { Problem } from '../problem.ts';
import type { Engine } from './engine.ts';
import { etcd } from './etcd/etcd.ts';
import { files } from './files/files.ts';
import { mariadb, mysql } from './mysql/mysql.ts';
import { postgres } from './postgres/postgres.ts';
import { redis, valkey } from './redis/redis.ts';
import { sqlite } from './sqlite/sqlite.ts';

export const engines: Engine[] = [sqlite, redis, valkey, etcd, mysql, mariadb, postgres, files];

export function engineNamed(name: EngineName): Engine {
  const engine = engines.find((candidate) => candidate.name === name);
  if (!engine) throw new Problem('engine_unknown', `This version has no engine named ${name}.`);
  return engine;
}
