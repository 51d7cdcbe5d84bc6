// What may be sent to a user's server. Only what is known to add to one database is, so a statement that nobody
// foresaw is refused.

/** `try` is for what the data can do without, and the server may refuse for want of a right or a role. */
export type Treatment =
  { action: 'run' | 'refuse' } | { action: 'try'; subject: string } | { action: 'skip'; repair?: string };

const run: Treatment = { action: 'run' };
const refuse: Treatment = { action: 'refuse' };
const skip = (repair?: string): Treatment => ({ action: 'skip', repair });
const attempt = (subject: string): Treatment => ({ action: 'try', subject });

const serverWide = skip("Skipped what the dump does to roles and databases: those are the server's own.");

const objects = [
  'table|foreign table|view|materialized view|sequence|index|statistics|type|domain|collation|conversion|cast',
  'function|procedure|aggregate|operator|trigger|rule|text search|large object',
].join('|');
const modifiers = '(?:(?:or replace|unlogged|unique|constraint|recursive|default) )*';
const privileged =
  'event trigger|publication|server|foreign data wrapper|user mapping|access method|transform';

const dumpFunctions =
  'setval|lo_create|lo_open|lowrite|lo_close|pg_restore_relation_stats|pg_restore_attribute_stats';

/** The first that matches a statement's tokens decides. */
const rules: [RegExp, Treatment][] = [
  // The whole load is one transaction, which is ours to end.
  [/^(begin|commit|start transaction)\b|^;$/, skip()],
  [/^(create|alter|drop) (database|tablespace|role|group|user(?! mapping))\b/, serverWide],
  [/^(grant|revoke) (?!.* on )/, serverWide],
  [/^(grant|revoke|comment|security label)\b.*?\bon (database|tablespace|role|parameter) /, serverWide],
  [
    /^(create|alter|comment on) subscription /,
    skip('Skipped subscriptions, which would replicate from their old source.'),
  ],
  [/^(drop|alter .* drop) .*\bif exists /, skip('Skipped DROP statements.')],
  [/^alter .* drop /, refuse],
  [
    /^(re)?set (session authorization|role)\b/,
    skip("The URL's user owns everything: the dump's changes of role were skipped."),
  ],
  [/^set (transaction_timeout|default_tablespace|default_with_oids) /, skip()],
  [/^set /, attempt('settings')],
  [/^alter .* owner to \S+ ;$/, attempt('owners')],
  [/^(grant|revoke|alter default privileges) /, attempt('grants')],
  [/^(comment|security label) /, attempt('comments and labels')],
  // To leave out a restrictive policy would show rows that it hides.
  [/^create policy .* as restrictive /, run],
  [/^create policy /, attempt('row security policies')],
  [new RegExp(`^(create|alter) (${privileged}) `), attempt('objects that need a superuser')],
  [/^create (or replace )?(trusted )?(procedural )?language /, attempt('objects that need a superuser')],
  [/^create (schema|extension) /, run],
  [new RegExp(`^(create ${modifiers}|alter )(${objects}) `), run],
  [/^(copy|insert into) (pg_catalog \.|pg_)/, refuse],
  [/^copy .* from stdin\b|^insert into |^refresh materialized view |^analyze\b/, run],
  [/^select (pg_catalog \. )?set_config \( 'search_path' /, run],
  [new RegExp(`^select (\\* from )?(pg_catalog \\. )?(${dumpFunctions}) \\(`), run],
  [/^select pg_catalog \. lo_unlink \(/, skip('Skipped DROP statements.')],
];

export function treatmentOf(tokens: string[]): Treatment {
  // No word inside quotes may pass for a keyword.
  const words = tokens.map((token) => token.replace(/\s/g, '_')).join(' ');
  return rules.find(([pattern]) => pattern.test(words))?.[1] ?? refuse;
}
