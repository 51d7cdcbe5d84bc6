// psql, connected to a server of the user's.
import { listed } from '../../../evidence.ts';
import { type RunOptions, run } from '../../../programs/run.ts';
import { notEmpty, postgresDialect, type UserServer, unreachable } from '../../user-server.ts';
import { findInstallations, type Installation } from '../installations.ts';
import { type Client, execute } from '../queries.ts';
import { firstError } from '../server-log.ts';

const variables: Record<string, string> = { ...postgresDialect.settings, ...postgresDialect.files };

/** What an extension brought does not count: on a managed server, an administrator must install some beforehand. */
const userObjects = `
  SELECT pg_describe_object(class, id, 0) FROM (
    SELECT 'pg_class'::regclass, oid, relnamespace FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'S', 'f', 'c')
    UNION ALL SELECT 'pg_proc'::regclass, oid, pronamespace FROM pg_proc
    UNION ALL SELECT 'pg_type'::regclass, oid, typnamespace FROM pg_type WHERE typtype IN ('d', 'e', 'r')
  ) AS objects (class, id, schema) JOIN pg_namespace n ON n.oid = schema
  WHERE nspname <> 'information_schema' AND nspname !~ '^pg_'
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = class AND objid = id AND deptype IN ('e', 'i'))
  UNION ALL SELECT 'large object ' || oid FROM pg_largeobject_metadata
  LIMIT 1000`;

export class Remote implements Client {
  readonly installation: Installation;
  readonly #server: UserServer;

  private constructor(installation: Installation, server: UserServer) {
    this.installation = installation;
    this.#server = server;
  }

  /** With the newest client, which reads every archive and talks to every server. */
  static async connectToEmpty(server: UserServer): Promise<Remote> {
    const installations = await findInstallations(undefined, 'client');
    const remote = new Remote(installations.at(-1) ?? installations[0], server);
    const { ok, stderr } = await remote.attempt('psql', ['--no-psqlrc', '--command=SELECT'], {});
    if (!ok)
      throw unreachable(
        server,
        stderr.split('\n')[0]?.replace(/^.*failed: (FATAL: +)?|^psql: (error: )?/, '') ?? '',
      );

    const found = await execute(remote, server.database, userObjects);
    if (found.length > 0) throw notEmpty(server, listed(found.map(String), 5));
    return remote;
  }

  async attempt(program: string, args: string[], options: RunOptions) {
    const own = ['--no-password', '--set=VERBOSITY=verbose'];
    const env = { ...this.#environment(), ...options.env };
    const result = await run(this.installation.program(program), [...own, ...args], { ...options, env });
    return { ...result, error: result.ok ? undefined : firstError(asServerLog(result.stderr)) };
  }

  /** Only the URL says where to connect, whatever else the user's shell has set. */
  #environment(): Record<string, string | undefined> {
    const { host, port, user, password, database, settings, files } = this.#server;
    const inherited = Object.keys(process.env).filter((name) => name.startsWith('PG'));
    return {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      LC_ALL: 'C',
      HOME: '/nonexistent',
      PGCONNECT_TIMEOUT: '30',
      PGAPPNAME: 'restoreproof',
      PGHOST: host,
      PGPORT: String(port),
      PGUSER: user,
      PGPASSWORD: password,
      PGDATABASE: database,
      ...Object.fromEntries(
        Object.entries({ ...settings, ...files }).map(([name, value]) => [variables[name], value]),
      ),
    };
  }
}

/** Our own server's log starts each line with its SQLSTATE. */
function asServerLog(stderr: string): string {
  return stderr
    .replace(/^(?:psql:\S+ )?(ERROR|FATAL): {2}(\w{5}): /gm, '$2 $1:  ')
    .replace(/^CONTEXT: /gm, '00000 $&');
}
