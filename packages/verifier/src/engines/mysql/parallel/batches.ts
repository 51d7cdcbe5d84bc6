// Finds the runs of tables in a mysqldump script that can be loaded side by side.
//
// It goes by the lines that mysqldump and mariadb-dump write, in their order. A table with any other line in it is left
// to the client, and so ends a batch.
import type { Place, Span } from '../../edits.ts';
import type { Line } from '../../lines.ts';

/** From its DROP or CREATE to the end of its rows. */
export interface TableBlock extends Span {
  line: number;
  endLine: number;
  /** Quoted, as the dump has it. */
  name: string;
  /** The lines of its CREATE TABLE, each cut short if it is very long. */
  definition: string[];
  /** Where the statements that define it end. */
  definedAt: number;
  rows?: Span;
}

export interface Batch extends Place {
  tables: TableBlock[];
}

const name = '(`(?:[^`]|``)+`)';
const drop = new RegExp(`^DROP TABLE IF EXISTS ${name};$`);
const creation = new RegExp(`^CREATE TABLE ${name} \\($`);
const characterSet = /^\/\*!\d{5} SET (@saved_cs_client|character_set_client) /;
const beforeRows =
  /^(LOCK TABLES .* WRITE;|\/\*!40000 ALTER TABLE .* DISABLE KEYS \*\/;|set autocommit=0;|SET @OLD_AUTOCOMMIT=.*)$/;
const afterRows =
  /^(\/\*!40000 ALTER TABLE .* ENABLE KEYS \*\/;|UNLOCK TABLES;|commit;|COMMIT;|SET AUTOCOMMIT=@OLD_AUTOCOMMIT;)$/;

/** A table's triggers and a view's stand-in. Neither acts on another table's rows, so they can wait. */
const canWait =
  /^(\/\*!5000[13] |\/\*!50503 SET character_set_client |SET (@saved_cs_client|character_set_client) |DELIMITER ;| {1,2}1 AS )/;

/** After these, a new connection might not get in, or might lack some of the session. Percona's PREPARE is for another engine. */
const endsParallelWork =
  /^(\/\*!\d+ )?(FLUSH|GRANT|REVOKE|(CREATE|ALTER|DROP|RENAME) (USER|TEMPORARY)|PREPARE(?! s FROM @rocksdb_)|XA|LOCK INSTANCE)\b/i;

type Stage = 'dropped' | 'defining' | 'defined' | 'opened' | 'rows' | 'closing';

export class Batches {
  readonly all: Batch[] = [];
  #open?: Batch;
  /** Of the tables and views in the open batch. One that comes twice replaces the first. */
  readonly #names = new Set<string>();
  #table?: TableBlock;
  #stage: Stage = 'dropped';
  #inStatement = false;
  #isLocked = false;
  #routine?: 'starting' | 'trigger' | 'other';
  #isSystemDatabase = false;
  #isOff = false;

  /** Takes every line of the dump. */
  see(line: Line): void {
    const { text } = line;
    if (this.#isOff) return;
    if (this.#routine) this.#followRoutine(text);
    else if (!this.#table || !this.#continuesTable(this.#table, line)) this.#betweenTables(line);
  }

  /** A table that the dump ends in is left to the client. */
  #continuesTable(table: TableBlock, line: Line): boolean {
    const stage = this.#stageAfter(table, line);
    if (stage === undefined) {
      this.#endTable(table);
      return false;
    }
    if (stage === 'unchanged') return true;

    this.#stage = stage;
    if (/^(UN)?LOCK TABLES/.test(line.text)) this.#isLocked = line.text.startsWith('LOCK');
    Object.assign(table, { end: line.end, endLine: line.number });
    if (stage === 'defined') table.definedAt = line.end;
    if (stage === 'rows') table.rows = { start: table.rows?.start ?? line.start, end: line.end };
    return true;
  }

  #stageAfter(table: TableBlock, { text, endsInSemicolon }: Line): Stage | 'unchanged' | undefined {
    const stage = this.#stage;
    if (this.#inStatement || (stage !== 'closing' && stage !== 'dropped' && this.#isInsert(text, table))) {
      if (this.#inStatement && !text.startsWith('(')) return undefined;
      this.#inStatement = !endsInSemicolon;
      return 'rows';
    }
    if (stage === 'defining' || (stage === 'dropped' && creation.exec(text)?.[1] === table.name)) {
      table.definition.push(text);
      return endsInSemicolon ? 'defined' : 'defining';
    }
    if (text === '' || text.startsWith('--')) return 'unchanged';
    if (stage === 'dropped') return characterSet.test(text) ? stage : undefined;
    if (stage === 'defined' && text === '/*!40101 SET character_set_client = @saved_cs_client */;')
      return stage;
    if ((stage === 'defined' || stage === 'opened') && beforeRows.test(text)) return 'opened';
    return afterRows.test(text) ? 'closing' : undefined;
  }

  #isInsert(text: string, { name }: TableBlock): boolean {
    return this.#stage !== 'defining' && text.startsWith(`INSERT INTO ${name} `);
  }

  #endTable(table: TableBlock): void {
    const isWhole = !this.#inStatement && !this.#isLocked;
    this.#table = undefined;
    this.#inStatement = false;
    this.#isLocked = false;
    // It was the DROP before a view's stand-in.
    if (this.#stage === 'dropped') return;

    if (!isWhole || !table.definition.some((text) => text.startsWith(') ENGINE=InnoDB'))) {
      this.#endBatch();
      return;
    }
    if (!this.#open) {
      this.#open = { start: table.start, line: table.line, tables: [] };
      this.all.push(this.#open);
    }
    this.#open.tables.push(table);
  }

  #betweenTables(line: Line): void {
    const { text, start, end, number } = line;
    const dropped = this.#isSystemDatabase ? undefined : drop.exec(text)?.[1];
    if (dropped) {
      if (this.#names.has(dropped)) this.#endBatch();
      this.#names.add(dropped);
      this.#table = {
        name: dropped,
        start,
        end,
        line: number,
        endLine: number,
        definition: [],
        definedAt: end,
      };
      this.#stage = 'dropped';
      return;
    }

    if (text === 'DELIMITER ;;') this.#routine = 'starting';
    if (text.startsWith('USE ')) this.#isSystemDatabase = text === 'USE `mysql`;';
    if (endsParallelWork.test(text)) this.#isOff = true;
    if (text !== '' && !text.startsWith('--') && !canWait.test(text)) this.#endBatch();
  }

  #followRoutine(text: string): void {
    if (this.#routine === 'starting')
      this.#routine = text.startsWith('/*!50003 CREATE*/ ') ? 'trigger' : 'other';
    if (this.#routine === 'other') this.#endBatch();
    if (text === 'DELIMITER ;') this.#routine = undefined;
  }

  #endBatch(): void {
    this.#open = undefined;
    this.#names.clear();
  }
}
