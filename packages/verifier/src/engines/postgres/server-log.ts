import { Problem, scratchFull } from '../../problem.ts';

export interface ServerError {
  state: string;
  /** Free of row contents. */
  text: string;
}

/** The SQLSTATEs whose main message holds only names. A syntax error, for one, quotes whatever it met. */
const namesOnly = /^(0A|0L|0P|21|23|25|28|2B|3D|3F|40|42(?!601)|53|54|55|57|58|F0|XX00[12])/;

/** Reads a log whose lines start with their SQLSTATE. */
export function firstError(log: string): ServerError | undefined {
  if (/terminated by signal 9/.test(log)) return { state: '53200', text: 'a server process was killed' };
  // When one of pg_restore's workers fails, it cancels the others.
  const match = /^(?!57014|08...)(\w{5}) (?:ERROR|FATAL|PANIC): {2}(.*)/m.exec(log);
  if (!match) return undefined;
  const [, state = '', message = ''] = match;
  const table = /^\w{5} CONTEXT: {2}COPY ([^,\n]+), line (\d+)/m.exec(log.slice(match.index));
  const place = table ? `, in row ${table[2]} of ${table[1]}` : '';
  // A function may raise any text, under any state.
  const isRaised = /^\w{5} CONTEXT: {2}PL\/pgSQL .* at (RAISE|ASSERT)$/m.test(log.slice(match.index));
  const text = isRaised ? withheld : withoutData(state, message);
  return { state, text: `${text} (SQLSTATE ${state})${place}` };
}

const withheld = 'an error whose text may quote data';

function withoutData(state: string, message: string): string {
  if (
    namesOnly.test(state) ||
    /^(unrecognized configuration parameter|could not create locale)/.test(message)
  ) {
    return message.slice(0, 500);
  }
  if (!/^(22|42|XX)/.test(state)) return withheld;
  return (
    /^[A-Za-z ,/-]*/
      .exec(message)?.[0]
      .replace(/ at or near $/, '')
      .trim() || 'invalid data'
  );
}

/** The problem, if an error is this machine's fault. */
export function machineProblem({ state, text }: ServerError): Problem | undefined {
  if (state === '53100') return scratchFull();
  if (/^(53|57P|58030)/.test(state))
    return new Problem('engine_failed', `PostgreSQL could not go on: ${text}.`);
  if (
    /invalid (\w+ )?locale name|could not create locale|ICU is not supported|^collation .* does not exist/.test(
      text,
    )
  ) {
    return new Problem('locale_missing', `The backup needs a locale that is not installed: ${text}.`);
  }
  const lacksCode =
    /extension .*(is not available|control file|must be (pre)?loaded)|could not (access file|load library|open [\w-]+ file)|shared_preload_libraries|not supported by this build|unsupported XML feature|compression method .* not supported|security label provider/;
  if (lacksCode.test(text)) {
    return new Problem('extension_missing', `The backup needs an extension that is not installed: ${text}.`);
  }
  return undefined;
}
