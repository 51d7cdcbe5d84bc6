import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLogLine } from './log-line.ts';

test('a JSON line keeps the fields that tell it from the others', () => {
  const line = {
    level: 'warn',
    time: '2026-03-01T05:00:00.000Z',
    service: 'executor',
    msg: 'no room',
    plan: 'orders',
    err: { code: 28 },
  };
  expect(readLogLine(JSON.stringify(line))).toEqual({
    time: line.time,
    level: 'warn',
    message: 'no room',
    fields: 'plan=orders err={"code":28}',
  });
});

test.each(['plain text', '{"msg":"cut sh', 'null', '{"msg":{}}', '{"msg":"a","time":"soon"}'])(
  '%s is shown as it is',
  (line) => expect(readLogLine(line)).toEqual({ message: line }),
);

test('any line gives only text to show', async () => {
  const fields = fc.dictionary(fc.constantFrom('time', 'level', 'msg', 'err'), fc.jsonValue());
  const lines = fc.oneof(
    fc.string(),
    fields.map((given) => JSON.stringify({ time: 0, msg: 'a', ...given })),
  );
  const property = fc.property(lines, (line) => {
    expect(new Set(Object.values(readLogLine(line)).map((part) => typeof part))).toEqual(new Set(['string']));
  });
  await fc.assert(property, { seed: 20_260_101 });
});
