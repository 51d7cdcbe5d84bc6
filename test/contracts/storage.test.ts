import { randomId } from '@restoreproof/service-kit/ids';
import { journalLength, RedisStorage, Store, startingWith } from '@restoreproof/service-kit/state';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { MemoryStorage } from '../fakes/memory-storage.ts';
import { connectionToOwnRedis } from './redis.ts';

const connection = await connectionToOwnRedis('fail');
const memory = new MemoryStorage();

const put = (id, text) => ({ type: 'put', table: 'parts', id, text });
const entry = (text) => ({ type: 'index', index: 'by-name', entry: text });

const counters = {
  name: 'counters',
  schema: z.object({ name: z.string(), value: z.int() }),
  id: ({ name }) => name,
  indexes: ({ value }) => ({ 'by-value': String(value).padStart(4, '0') }),
};

describe.each([
  ['Redis', () => new RedisStorage(connection, 'scheduler')],
  ['memory', () => memory],
])('storage in %s', (_name, open) => {
  let project;
  let storage;
  const commit = (expected, next, writes) => storage.commit(project, { expected, next, writes, turnMs: 50 });

  beforeEach(() => {
    project = randomId();
    storage = open();
  });

  test('a commit at the present revision makes all of its writes, and a stale one makes none', async () => {
    expect(await storage.revision(project)).toBe('');
    expect(await commit('', 'one', [put('a', 'first'), entry('x a')])).toBe(true);
    expect(await commit('', 'two', [put('a', 'second'), put('b', 'second'), entry('y b')])).toBe(false);

    expect(await storage.revision(project)).toBe('one');
    expect(await storage.read(project, 'parts', ['b', 'a'])).toEqual([null, 'first']);
    expect(await storage.range(project, 'by-name', { limit: 10 })).toEqual(['x a']);
  });

  test.for([
    ['a row', (tx) => tx.getMany(counters, ['lost'])],
    ['a table', (tx) => tx.all(counters)],
    ['an index', (tx) => tx.range('by-value', { limit: 10 })],
  ])('nothing is built on %s that was read just before a failover lost it', async ([, read]) => {
    const [store, rival] = [new Store({ storage }), new Store({ storage })];
    let hasFailedOver = false;

    const found = await store.transact(project, async (tx) => {
      if (hasFailedOver) return read(tx);
      await rival.transact(project, async (other) => other.insert(counters, { name: 'lost', value: 1 }));
      const rows = await read(tx);

      const undo = [
        { type: 'delete', table: 'counters', id: 'lost' },
        { type: 'unindex', index: 'by-value', entry: '0001 lost' },
      ];
      hasFailedOver = await commit(await storage.revision(project), '', undo);
      return rows;
    });

    expect(found).toEqual([]);
  });

  test('the journal gives the latest commits since a revision, and nothing for one that it lacks', async () => {
    const steps = Array.from({ length: journalLength + 1 }, (_, step) => ({
      from: step === 0 ? '' : `r${step}`,
      to: `r${step + 1}`,
      summary: `step ${step}`,
    }));
    const record = ({ from, to, summary }) =>
      storage.commit(project, { expected: from, next: to, summary, writes: [], turnMs: 50 });

    await record(steps[0]);
    expect(await storage.takeTurn(project, '')).toEqual({ revision: 'r1', journal: [steps[0]] });
    for (const step of steps.slice(1)) await record(step);

    const revision = steps.at(-1).to;
    expect(await storage.takeTurn(project, 'r1')).toEqual({ revision, journal: steps.slice(1) });
    expect(await storage.takeTurn(project, 'r6')).toEqual({ revision, journal: steps.slice(6) });
    for (const since of ['', 'unknown', revision]) {
      expect(await storage.takeTurn(project, since)).toEqual({ revision, journal: [] });
    }
  });

  describe('after a rival wrote, a store', () => {
    const counter = (name, value) => ({ name, value });
    const text = (row) => JSON.stringify({ schemaVersion: 1, ...row });
    const readers = {
      'some rows': (tx) => tx.getMany(counters, ['kept', 'changed', 'removed', 'added']),
      'a whole table': (tx) => tx.all(counters),
    };
    let store;
    let rival;

    const change = (row) =>
      rival.transact(project, async (tx) => {
        await tx.get(counters, row.name);
        tx.put(counters, row);
      });
    const valuesOf = async (read) =>
      Object.fromEntries((await store.transact(project, read)).map(({ name, value }) => [name, value]));

    beforeEach(async () => {
      [store, rival] = [new Store({ storage }), new Store({ storage })];
      for (const name of ['kept', 'changed', 'removed']) await change(counter(name, 1));
    });

    test.for(Object.entries(readers))('that holds %s reads only what changed', async ([, read]) => {
      await valuesOf(read);
      await change(counter('changed', 2));
      await change(counter('added', 3));
      await rival.transact(project, async (tx) => tx.delete(counters, 'removed'));

      const reads = [vi.spyOn(storage, 'read'), vi.spyOn(storage, 'readAll')];
      expect(await valuesOf(read)).toEqual({ kept: 1, changed: 2, added: 3 });
      const [ids, tables] = reads.map(({ mock }) => mock.calls.flatMap(([, table, ids]) => ids ?? table));
      for (const spy of reads) spy.mockRestore();

      expect(ids.toSorted()).toEqual(['added', 'changed', 'removed']);
      expect(tables).toEqual([]);
    });

    test.for([
      ['first', 0, 1],
      ['between two others', 1, 1],
      ['last', 1, 0],
    ])('sees a commit of an older release, which leaves no entry, made %s', async ([, before, after]) => {
      await valuesOf(readers['a whole table']);
      if (before) await change(counter('changed', 2));
      const write = { type: 'put', table: 'counters', id: 'kept', text: text(counter('kept', 9)) };
      await commit(await storage.revision(project), 'unrecorded', [write]);
      if (after) await change(counter('changed', 3));

      expect((await valuesOf(readers['a whole table'])).kept).toBe(9);
    });

    test('sees a change that the journal no longer holds', async () => {
      await valuesOf(readers['some rows']);
      await change(counter('changed', 2));
      for (let value = 0; value < journalLength; value += 1) await change(counter('added', value));

      expect((await valuesOf(readers['some rows'])).changed).toBe(2);
    });

    test('sees a commit that is too large for the journal', async () => {
      await valuesOf(readers['a whole table']);
      await rival.transact(project, async (tx) => {
        for (let value = 0; value < 1500; value += 1) tx.insert(counters, counter(`bulk-${value}`, value));
      });

      expect(Object.keys(await valuesOf(readers['a whole table']))).toHaveLength(1503);
    });

    test('is not held up by a row that it cannot read and does not need', async () => {
      await valuesOf(readers['some rows']);
      await change(counter('changed', 'not a number'));

      expect(await store.transact(project, (tx) => tx.get(counters, 'kept'))).toEqual(counter('kept', 1));
      await expect(valuesOf(readers['some rows'])).rejects.toThrow(/not valid/);
    });
  });

  test('a row at rest reads back as it was written', async () => {
    const text = JSON.stringify({ name: 'bücher 📚', rows: Array(500).fill('again') });
    await commit('', 'one', [{ ...put('a', text), atRest: true }]);

    expect(await storage.read(project, 'parts', ['a'])).toEqual([text]);
    expect(await storage.readAll(project, 'parts')).toEqual([text]);
  });

  test('a commit may hold more writes than one Redis call takes', async () => {
    const ids = Array.from({ length: 10_001 }, (_, number) => String(number).padStart(5, '0'));
    await commit(
      '',
      'one',
      ids.flatMap((id) => [put(id, `row ${id}`), entry(`x ${id}`)]),
    );
    expect(await storage.read(project, 'parts', ids)).toEqual(ids.map((id) => `row ${id}`));
    expect(await storage.count(project, 'by-name', {})).toBe(ids.length);

    const removals = ids.slice(1).flatMap((id) => [
      { type: 'delete', table: 'parts', id },
      { ...entry(`x ${id}`), type: 'unindex' },
    ]);
    await commit('one', 'two', removals);
    expect(await storage.readAll(project, 'parts')).toEqual(['row 00000']);
    expect(await storage.range(project, 'by-name', { limit: 10 })).toEqual(['x 00000']);
  });

  test('projects share nothing', async () => {
    await commit('', 'one', [put('a', 'first'), entry('x a')]);

    expect(await storage.readAll('another', 'parts')).toEqual([]);
    expect(await storage.count('another', 'by-name', {})).toBe(0);
  });

  test('a range leaves out its bounds, and a prefix means whole words', async () => {
    await commit('', 'one', ['shop-eu 3', 'shop 2', 'shop 1', 'stock 4'].map(entry));
    const range = (bounds) => storage.range(project, 'by-name', { limit: 10, ...bounds });

    expect(await range(startingWith('shop'))).toEqual(['shop 1', 'shop 2']);
    expect(await range({ after: 'shop 1', before: 'stock 4' })).toEqual(['shop 2', 'shop-eu 3']);
    expect(await range({ descending: true, limit: 2 })).toEqual(['stock 4', 'shop-eu 3']);
    expect(await storage.count(project, 'by-name', startingWith('shop'))).toBe(2);
  });

  test('a write aside leaves the revision as it is', async () => {
    await commit('', 'one', [put('a', 'first'), put('b', 'first'), entry('x a')]);
    await storage.writeUnchecked(project, [
      { type: 'delete', table: 'parts', id: 'a' },
      { ...entry('x a'), type: 'unindex' },
    ]);

    expect(await storage.revision(project)).toBe('one');
    expect(await storage.readAll(project, 'parts')).toEqual(['first']);
    expect(await storage.count(project, 'by-name', {})).toBe(0);
  });

  test('stores that race lose no update, and leave one index entry', async () => {
    const stores = [1, 2, 3].map(() => new Store({ storage: open() }));
    async function count(store) {
      for (let round = 0; round < 30; round += 1) {
        await store.transact(project, async (tx) => {
          const { value = 0 } = (await tx.get(counters, 'visits')) ?? {};
          tx.put(counters, { name: 'visits', value: value + 1 });
        });
      }
    }
    await Promise.all(stores.map(count));

    expect(await stores[0].read(project).range('by-value', { limit: 10 })).toEqual(['0090 visits']);
  });

  test('work that throws changes nothing, and spoils no other work in its batch', async () => {
    const store = new Store({ storage });
    const outcomes = await Promise.allSettled([
      store.transact(project, async (tx) => {
        tx.insert(counters, { name: 'bad', value: 1 });
        throw new Error('refused');
      }),
      store.transact(project, async (tx) => tx.insert(counters, { name: 'good', value: 2 })),
    ]);

    expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
    expect(await store.read(project).all(counters)).toEqual([{ name: 'good', value: 2 }]);
  });

  test('a row from a newer release is refused, with the remedy', async () => {
    const text = JSON.stringify({ schemaVersion: 2, name: 'visits', value: 1 });
    await commit('', 'one', [{ type: 'put', table: 'counters', id: 'visits', text }]);

    await expect(new Store({ storage }).read(project).get(counters, 'visits')).rejects.toThrow(
      /format version 2.*upgrade this service/,
    );
  });
});

describe('turns in Redis', () => {
  const writers = () => [1, 2].map(() => new RedisStorage(connection, 'scheduler'));
  const first = { expected: '', next: 'one', writes: [], turnMs: 50 };

  test('a writer that waited goes before the holder goes again', async () => {
    const [project, [busy, other]] = [randomId(), writers()];
    // Holding the turn after a conflict, for longer than any pause of this machine.
    await busy.commit(project, { ...first, expected: 'stale', turnMs: 60_000 });
    const order = [];

    // One connection carries all three, in this order.
    await Promise.all([
      other.takeTurn(project, '').then(({ revision }) => {
        order.push(`other at ${revision}`);
        return other.commit(project, { ...first, expected: 'one', next: 'two' });
      }),
      busy.commit(project, first),
      busy.takeTurn(project, 'one').then(({ revision }) => order.push(`busy at ${revision}`)),
    ]);

    expect(order).toEqual(['other at one', 'busy at two']);
  });

  test('the turn of a writer that died runs out', async () => {
    const [project, [dead, other]] = [randomId(), writers()];
    await dead.takeTurn(project, '');

    await other.takeTurn(project, '');
    expect(await other.commit(project, first)).toBe(true);
  });
});
