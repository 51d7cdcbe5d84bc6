// Rewrites a script so that it only adds to the one database that the client is in. What is not known to do so is refused.
import type { Notes } from '../../../evidence.ts';
import type { Edit } from '../../edits.ts';
import { notSent } from '../../user-server.ts';
import { lex, type Statement } from './lexer.ts';

type Treatment = 'run' | 'refuse' | { skip: string | undefined };

/** A name with no database before it. */
const name = '(?<name>[^\\s.]+)(?= |$)(?! \\.)';
const definer = 'definer = (?:current_user(?: \\( \\))?|\\S+(?: @ \\S+)?) ';
const creation = `create (?:or replace )?(?:algorithm = \\w+ )?(?:${definer})?(?:sql security \\w+ )?`;
const ifNew = '(?:if not exists |(?!if ))';

const serverWide = { skip: "Skipped what the dump does to accounts, replication and the server's settings." };

/** The first that matches a statement's tokens decides. */
const rules: [string, Treatment][] = [
  ['$|(?:un)?lock tables?\\b|use |(?:create|alter) (?:database|schema) |analyze table ', { skip: undefined }],
  // Percona's dumps ask for a storage engine of its own.
  ['(?:select|prepare) .*@ rocksdb_|(?:execute|deallocate prepare) s$', { skip: undefined }],
  ['drop ', { skip: 'Skipped DROP statements.' }],
  [
    '(?:create|alter) (?:or replace )?(?:user|role|server) |(?:grant|revoke|flush|change|install) ',
    serverWide,
  ],
  ['(?:start|stop|reset) (?:slave|replica|master|all)\\b|set (?:password|default role|role)\\b', serverWide],
  ['set .*\\b(?:global|persist|persist_only|sql_log_bin|gtid_\\w+)\\b', serverWide],
  ['set (?!statement )|commit$|start transaction$|begin$', 'run'],
  [`(?:insert|replace) (?:(?:delayed|ignore) )*into ${name}`, 'run'],
  [`(?:do|select) setval \\( ${name}`, 'run'],
  [`alter table (?!.* (?:drop|rename|exchange|truncate|discard|convert) )${name}`, 'run'],
  [`create (?:or replace )?(?:table|sequence) ${ifNew}${name}`, 'run'],
  [`create (?:unique |fulltext |spatial )?index \\S+ (?:using \\w+ )?on ${name}`, 'run'],
  [`${creation}trigger ${ifNew}\\S+ (?:before|after) \\w+(?: or \\w+)* on ${name}`, 'run'],
  [`${creation}(?:procedure|function) ${ifNew}${name} \\(`, 'run'],
  [`${creation}(?:view|event|package(?: body)?) ${ifNew}${name}`, 'run'],
];
const patterns = rules.map(([source, treatment]) => [new RegExp(`^(?:${source})`), treatment] as const);

const storedProgram = new RegExp(`^${creation}(trigger|procedure|function|event|package) `);

export interface Rewritten {
  edits: Edit[];
  /** The backup's own name for its database, where a statement gives it. */
  database?: string;
  hasTriggersOrFunctions: boolean;
}

export function editsForServer(path: string, notes: Notes): Rewritten {
  const rewriter = new Rewriter(notes);
  for (const statement of lex(path)) rewriter.read(statement);
  return rewriter.result;
}

class Rewriter {
  readonly result: Rewritten = { edits: [], hasTriggersOrFunctions: false };
  readonly #notes: Notes;
  readonly #standIns = new Set<string>();
  readonly #withTriggers = new Set<string>();
  readonly #filled = new Set<string | undefined>();
  #database: string | undefined;

  constructor(notes: Notes) {
    this.#notes = notes;
  }

  read(statement: Statement): void {
    // No word inside quotes may pass for a keyword, and no dot there for that of a database.
    const words = statement.tokens
      .map(({ text }) => (text === '.' ? text : text.replace(/[\s.]/g, '_')))
      .join(' ');
    const program = storedProgram.exec(words)?.[1];
    // Under another delimiter, the client sends several statements as one.
    if (words.includes(' ; ') && !(program && / end( \S+)?( ;)?$/.test(words))) throw refused(statement);

    const [pattern, treatment] = patterns.find(([candidate]) => candidate.test(words)) ?? [
      undefined,
      'refuse',
    ];
    if (treatment === 'refuse') throw refused(statement);
    if (words.startsWith('use ')) this.#database = unquoted(statement.tokens[1]?.text);
    if (this.#dropsOwnStandIn(words)) return;
    if (treatment !== 'run') {
      this.#skip(statement, treatment.skip);
      return;
    }

    const target = pattern?.exec(words)?.groups?.name;
    if (target !== undefined) this.#track(statement, words, unquoted(target));
    if (program === 'trigger') this.#withTriggers.add(unquoted(target));
    if (program === 'trigger' || program === 'function') this.result.hasTriggersOrFunctions = true;
    if (program === 'event') this.#disable(statement);
    if (words.startsWith('create ')) this.#removeDefiner(statement, words);
  }

  /** A dump first makes a stand-in for each view, and drops that when it comes to the view itself. */
  #dropsOwnStandIn(words: string): boolean {
    const [, dropped] = /^drop (?:view|table) if exists (\S+)$/.exec(words) ?? [];
    return this.#standIns.has(unquoted(dropped));
  }

  #track(statement: Statement, words: string, target: string): void {
    this.#filled.add(this.#database);
    this.result.database = this.#database;
    if (this.#filled.size > 1 || this.#database === 'mysql')
      throw notSent("The dump holds several databases, or the server's own, and the URL names one.");

    // A trigger could write anywhere.
    if (/^(insert|replace) /.test(words) && this.#withTriggers.has(target)) throw refused(statement);
    const isStandIn =
      words.startsWith('create view ') || /^create table \S+ \( \S+ tinyint not null .*myisam$/.test(words);
    if (isStandIn) this.#standIns.add(target);
  }

  #skip({ start, end, line, lastLine, tokens }: Statement, repair: string | undefined): void {
    if (tokens.length === 0) return;
    this.result.edits.push({ start, end, text: '\n'.repeat(lastLine - line) });
    // Every dump has these, and in an empty database they do nothing.
    const isIdle = tokens[0]?.text === 'drop' && tokens[1]?.text !== 'database' && tokens[2]?.text === 'if';
    if (repair && !isIdle) this.#note(repair);
  }

  /** Only a superuser may name another account than its own. */
  #removeDefiner({ tokens }: Statement, words: string): void {
    const [, before, clause] =
      new RegExp(`^(create (?:or replace )?(?:algorithm = \\w+ )?)(${definer})`).exec(words) ?? [];
    if (!before || !clause) return;
    const first = before.split(' ').length - 1;
    const [from, to] = [tokens[first], tokens[first + clause.split(' ').length - 2]];
    if (from && to) this.result.edits.push({ start: from.start, end: to.end, text: '' });
    this.#note(
      "Views, triggers, routines and events run as the URL's user, and not as the accounts that defined them.",
    );
  }

  /** An event would start to change rows at once. */
  #disable({ tokens }: Statement): void {
    const end = tokens.findIndex(({ text }) => text === 'comment' || text === 'do');
    const state = tokens.slice(0, end).find(({ text }) => text === 'enable' || text === 'disable');
    if (state?.text === 'disable') return;
    const at = tokens[end]?.start ?? 0;
    this.result.edits.push({ start: state?.start ?? at, end: state?.end ?? at, text: ' DISABLE ' });
    this.#note(
      'Events were made disabled. Turn each on with ALTER EVENT ... ENABLE when the database is in use.',
    );
  }

  #note(repair: string): void {
    if (!this.#notes.repairs.includes(repair)) this.#notes.repairs.push(repair);
  }
}

function unquoted(token = ''): string {
  return Buffer.from(token.replace(/^`(.*)`$/s, '$1').replaceAll('``', '`'), 'latin1').toString();
}

function refused({ line, tokens }: Statement) {
  const what = tokens[0]?.text.match(/^[a-z]{2,10}$/)?.[0].toUpperCase() ?? 'a statement';
  return notSent(`Line ${line} of the dump has ${what} that could change or remove what is on the server.`);
}
