// Rewrites a script so that it only adds to the one database that psql is connected to.
import { randomBytes } from 'node:crypto';
import type { Notes } from '../../../evidence.ts';
import type { Edit } from '../../edits.ts';
import { strayLine } from '../../stray-output.ts';
import { notSent } from '../../user-server.ts';
import { lex, type Piece } from '../lexer.ts';
import { replaced } from '../script.ts';
import { isConnect, tokensOf, unquote } from '../statements.ts';
import { treatmentOf } from './treatment.ts';

/** Starts the warning by which the server tells of a statement that it refused, and that the load goes on without. */
export const skippedMark = 'restoreproof skipped ';

const harmlessCommand =
  /^\\((un)?restrict|encoding|echo|qecho|warn|timing|pset|(un)?set\s+ON_ERROR_STOP)(\s|$)/;

/** Of a row's statement, only the start says anything. */
const maxInsertText = 300;

/** `ownRoles` are those whose rights the user has. It could not go on with an object that it gave to any other. */
export function editsForServer(path: string, ownRoles: Set<string>, notes: Notes): Edit[] {
  const edits: Edit[] = [];
  const filled = new Set<string>();
  let database = '';

  function skip(piece: Piece, repair?: string): void {
    edits.push(replaced(piece));
    if (repair && !notes.repairs.includes(repair)) notes.repairs.push(repair);
  }

  for (const piece of lex(path, (line) => strayLine.test(line))) {
    if (piece.kind === 'command') {
      if (isConnect(piece.text)) database = piece.text.trim();
      else if (!harmlessCommand.test(piece.text)) throw refused(piece, 'a psql command');
      if (!piece.text.startsWith('\\encoding')) skip(piece);
    }
    if (piece.kind !== 'statement') continue;

    const { text } = piece;
    const tokens = tokensOf(/^insert\s/i.test(text) ? text.slice(0, maxInsertText) : text);
    const treatment = treatmentOf(tokens);
    if (treatment.action === 'refuse')
      throw refused(piece, tokens[0]?.match(/^[a-z]{2,10}$/)?.[0].toUpperCase());

    if (treatment.action === 'skip') skip(piece, treatment.repair);
    else if (treatment.action !== 'try') edits.push(...withoutOverwriting(piece));
    else if (treatment.subject === 'owners' && !ownRoles.has(unquote(tokens.at(-2) ?? '')))
      skip(
        piece,
        "The URL's user owns what belonged to roles that the server lacks, or that this user is no member of.",
      );
    else edits.push(...tried(piece, treatment.subject));

    if (treatment.action === 'run' && tokens[0] !== 'select') filled.add(database);
    if (filled.size > 1) throw notSent('The dump holds several databases, and the URL names one.');
    if (tokens.join(' ').endsWith(' force row level security ;'))
      notes.notProved.push(
        'The counts of tables that force row security: it may hide rows from their owner.',
      );
  }
  return edits;
}

function refused({ line }: Piece, what = 'a statement') {
  return notSent(`Line ${line} of the dump has ${what} that could change or remove what is on the server.`);
}

/** An empty database may have schemas and extensions. Only pg_dump's views replace something, which is their own dummy. */
function withoutOverwriting({ text, start }: Piece): Edit[] {
  const replacing = /^create(?<words> or replace)(?! (view|rule)\b)/di.exec(text)?.indices?.groups?.words;
  if (replacing) return [{ start: start + replacing[0], end: start + replacing[1], text: '' }];

  const creating = /^create (schema|extension) (?!if not exists)/i.exec(text)?.[0].length;
  return creating ? [{ start: start + creating, end: start + creating, text: 'IF NOT EXISTS ' }] : [];
}

const [blockQuote, statementQuote] = ['b', 's'].map(
  (letter) => `$${letter}${randomBytes(8).toString('hex')}$`,
);

/** A missing role or right, or what follows from an earlier statement's being left out. */
const tolerated = 'insufficient_privilege OR undefined_object OR duplicate_object OR invalid_grant_operation';

function tried({ start, end }: Piece, subject: string): Edit[] {
  const warning = `RAISE WARNING '${skippedMark}${subject}: %', SQLERRM`;
  return [
    { start, end: start, text: `DO ${blockQuote} BEGIN EXECUTE ${statementQuote}` },
    {
      start: end,
      end,
      text: `${statementQuote}; EXCEPTION WHEN ${tolerated} THEN ${warning}; END ${blockQuote};`,
    },
  ];
}
