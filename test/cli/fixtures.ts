import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect } from 'vitest';

/** A real SQLite database with one table of three rows. */
export function sqliteBackup(folder, { name = 'shop.db', table = 'orders' } = {}) {
  const path = join(folder, name);
  using database = new DatabaseSync(path);
  database.exec(`create table "${table}" (id); insert into "${table}" values (1), (2), (3)`);
  return path;
}

export function filePlan(name, path, rest = {}) {
  return { name, source: { type: 'file', path }, ...rest };
}

export function configurationFile(folder, configuration) {
  const file = join(folder, 'plans.yaml');
  writeFileSync(file, JSON.stringify({ version: 1, ...configuration }));
  return file;
}

/** Commands as a user types them. A list of words is for those that hold a space. */
export function shellOf(system, environment = {}) {
  const run = (words, more = {}) =>
    system.cli(Array.isArray(words) ? words : words.split(' '), { environment: { ...environment, ...more } });

  async function succeed(words) {
    const { code, stdout, stderr } = await run(words);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  }
  return { run, succeed, json: async (words) => JSON.parse(await succeed(`${words} --json`)) };
}
