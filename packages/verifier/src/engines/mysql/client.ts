import { type Result, type RunOptions, run } from '../../programs/run.ts';
import { QueryError, type Value } from '../instance.ts';
import { clientError, machineProblem } from './errors.ts';

/** In binary mode the client runs none of its own commands, such as `\!`, `system` and `source`. */
const behaviour = [
  '--default-character-set=utf8mb4',
  '--batch',
  '--binary-mode',
  '--local-infile=0',
  '--max-allowed-packet=1G',
  '--skip-column-names',
];

const escapes: Record<string, string> = { n: '\n', t: '\t', 0: '\0' };

/** The client program, for our own server or a user's. */
export class Client {
  protected connection: string[];
  readonly #program: string;
  readonly #env: RunOptions['env'];

  constructor(program: string, connection: string[], env?: RunOptions['env']) {
    this.#program = program;
    this.connection = connection;
    this.#env = env;
  }

  client(args: string[], options: RunOptions): Promise<Result> {
    const all = ['--no-defaults', ...this.connection, ...behaviour, ...args];
    return run(this.#program, all, { env: this.#env, ...options });
  }

  async query(script: string, database?: string, maxOutput?: number): Promise<Value[][]> {
    const args = database === undefined ? [] : [`--database=${database}`];
    const { ok, stdout, stderr } = await this.client(args, { input: script, maxOutput });
    if (!ok) {
      const error = clientError(stderr);
      throw machineProblem(error) ?? new QueryError(error.text, [1049, 1054, 1146].includes(error.number));
    }
    const decode = (value: string) =>
      value === 'NULL' ? null : value.replace(/\\(.)/g, (_, code) => escapes[code] ?? code);
    const rows = stdout === '' ? [] : stdout.replace(/\n$/, '').split('\n');
    return rows.map((row) => row.split('\t').map(decode));
  }
}
