import { InvalidArgumentError, Option } from 'commander';
import type { z } from 'zod';

/** Reads an option or an argument with a schema: `.option('--project <name>', '...', parsedBy(nameSchema))`. */
export function parsedBy<Value>(schema: z.ZodType<Value>): (text: string) => Value {
  return (text) => {
    const { data, error } = schema.safeParse(text);
    if (error) throw new InvalidArgumentError(`${error.issues[0]?.message}.`);
    return data;
  };
}

/** `-f`, which may be repeated. Its value is the list that `readConfiguration` takes. */
export function filesOption(): Option {
  return new Option(
    '-f, --file <path>',
    'a configuration file, or a folder of them; may be repeated',
  ).argParser((path, earlier: string[] = []) => [...earlier, path]);
}

export function wholeNumber(least: number, most = Infinity): (text: string) => number {
  return (text) => {
    if (!/^\d{1,9}$/.test(text) || Number(text) < least) {
      throw new InvalidArgumentError(`Expected a whole number of ${least} or more.`);
    }
    if (Number(text) > most) throw new InvalidArgumentError(`Expected ${most} at most.`);
    return Number(text);
  };
}

export function limitOption(): Option {
  return new Option('--limit <count>', 'how many to list').argParser(wholeNumber(1)).default(50);
}
