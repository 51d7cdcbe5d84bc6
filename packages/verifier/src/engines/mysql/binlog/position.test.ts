import { expect, test } from 'vitest';
import { GtidSet, mariadbGtid, mysqlGtid } from './gtids.ts';
import { partName } from './names.ts';
import { positionIn } from './position.ts';

const [one, two] = ['1', '2'].map((digit) =>
  [8, 4, 4, 4, 12].map((length) => digit.repeat(length)).join('-'),
);
const gtid = (uuid, number) => mysqlGtid(uuid.replaceAll('-', ''), number);

test('a set of GTIDs may span lines, and have holes and tags', () => {
  const { gtids } = positionIn(
    `SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '${one}:1-5:7:late:1-9,\n${two}:1-3';`,
  );
  expect([5, 6, 7, 8].map((number) => gtids.has(gtid(one, number)))).toEqual([true, false, true, false]);
  expect(gtids.covers(GtidSet.parse(`${one}:1-7`))).toBe(false);

  gtids.add(gtid(one, 6));
  expect(gtids.covers(GtidSet.parse(`${one}:1-7,${two}:2`))).toBe(true);
});

test("a domain's GTID stands for all before it, whoever wrote them", () => {
  const { gtids } = positionIn("-- SET GLOBAL gtid_slave_pos='0-2-15,7-1-3';");
  const asked = [mariadbGtid(0, 1, 14), mariadbGtid(0, 2, 16), mariadbGtid(7, 1, 3)];
  expect(asked.map((each) => gtids.has(each))).toEqual([true, false, true]);
});

test('joined dumps have a position only if it is the same in all', () => {
  const at = (offset) => `-- CHANGE MASTER TO MASTER_LOG_FILE='log.000002', MASTER_LOG_POS=${offset};\n`;
  expect(positionIn(at(4) + at(4)).file).toEqual({ name: 'log.000002', offset: 4 });
  expect(positionIn(at(4) + at(900))).toBeUndefined();
});

test("a data directory's other files, and PostgreSQL's, are no binary logs", () => {
  const others = ['log.index', 'log.000002.idx', 'aria_log.00000001', 'db-relay-bin.000001'];
  const names = ['db.example-bin.000002.zst.age', ...others, '000000010000000000000002.00000028.backup'];
  expect(names.flatMap((name) => partName(name)?.name ?? [])).toEqual(['db.example-bin.000002']);
});
