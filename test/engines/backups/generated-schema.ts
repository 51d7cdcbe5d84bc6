// `node generated-schema.ts postgres|mysql SEED` prints a database whose tables each have some of the traits that make
// the order of a load matter. One table is large enough to be cut into pieces.
import * as fc from 'fast-check';

const [dialect, seed] = process.argv.slice(2);

/** Each gives the statements that add it to a table. `earlier` is another table, with at least the same ids. */
const postgresTraits = {
  index: (name) => `CREATE INDEX ON ${name} (note); CREATE INDEX ON ${name} (lower(note)) WHERE id > 3;`,
  unique: (name) => `ALTER TABLE ${name} ADD UNIQUE (id, note); ALTER TABLE ${name} ADD EXCLUDE (id WITH =);`,
  foreignKey: (name, earlier) => `ALTER TABLE ${name} ADD FOREIGN KEY (id) REFERENCES ${earlier} DEFERRABLE;`,
  generated: (name) => `ALTER TABLE ${name} ADD twice int GENERATED ALWAYS AS (id * 2) STORED;`,
  sequence: (name) => `ALTER TABLE ${name} ADD number bigserial, ADD other int GENERATED ALWAYS AS IDENTITY;`,
  trigger: (name) => `CREATE TRIGGER stamp BEFORE INSERT ON ${name} FOR EACH ROW EXECUTE FUNCTION stamp();`,
  rule: (name) => `CREATE RULE logged AS ON INSERT TO ${name} DO ALSO INSERT INTO log VALUES ('${name}');`,
  child: (
    name,
  ) => `CREATE TABLE ${name}_child (extra text) INHERITS (${name}); INSERT INTO ${name}_child (id, note, extra)
    SELECT 9000 + n, 'child', 'x' FROM generate_series(1, 9) n;`,
  partitions: (
    name,
    earlier,
  ) => `CREATE TABLE ${name}_parts (id int PRIMARY KEY REFERENCES ${earlier}) PARTITION BY HASH (id);
    CREATE TABLE ${name}_part_0 PARTITION OF ${name}_parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE ${name}_part_1 PARTITION OF ${name}_parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO ${name}_parts SELECT id FROM ONLY ${name}; CREATE TABLE ${name}_refers (id int REFERENCES ${name}_parts);`,
  // Its value is whatever the large table holds when this one is loaded.
  peeks: (name) => `ALTER TABLE ${name} ADD seen bigint GENERATED ALWAYS AS (peek(id)) STORED;`,
  view: (name) =>
    `CREATE MATERIALIZED VIEW ${name}_view AS SELECT id FROM ONLY ${name}; CREATE INDEX ON ${name}_view (id);`,
  remarks: (name) => `COMMENT ON INDEX ${name}_pkey IS 'a; b'; ALTER TABLE ${name} CLUSTER ON ${name}_pkey;`,
};

const mysqlTraits = {
  index: (name) =>
    `CREATE INDEX by_note ON ${name} (note(20)); CREATE INDEX by_both ON ${name} (note, id DESC);`,
  unique: (name) => `ALTER TABLE ${name} ADD UNIQUE KEY pair (id, note);`,
  foreignKey: (
    name,
    earlier,
  ) => `ALTER TABLE ${name} ADD parent int, ADD FOREIGN KEY (parent) REFERENCES ${earlier} (id);
    UPDATE ${name} SET parent = id; CREATE INDEX after_parent ON ${name} (note(5));`,
  generated: (name) => `ALTER TABLE ${name} ADD twice int AS (id * 2) VIRTUAL, ADD KEY by_twice (twice);`,
  sequence: (name) =>
    `ALTER TABLE ${name} ADD number int NOT NULL AUTO_INCREMENT, ADD KEY by_number (number);`,
  trigger: (name) =>
    `CREATE TRIGGER ${name}_log AFTER INSERT ON ${name} FOR EACH ROW INSERT INTO log VALUES (NEW.note);`,
  partitions: (
    name,
  ) => `CREATE TABLE ${name}_parts (PRIMARY KEY (id), KEY (note)) PARTITION BY HASH (id) PARTITIONS 2
    SELECT id, note FROM ${name};`,
  otherEngine: (name) =>
    `CREATE TABLE ${name}_plain (KEY (note(20))) ENGINE=MyISAM SELECT note FROM ${name};`,
  fullText: (name) =>
    `CREATE TABLE ${name}_text (FULLTEXT (note), KEY (id)) SELECT id, note FROM ${name} LIMIT 9;`,
  view: (name) => `CREATE VIEW ${name}_view AS SELECT id FROM ${name};`,
};

const starts = {
  postgres: `CREATE TABLE log (line text);
    CREATE TABLE m_large (id int PRIMARY KEY, note text);
    INSERT INTO m_large SELECT n, repeat(md5(n::text), 3) || E'\\n\\\\.\\n\\\\' FROM generate_series(1, 120000) n;
    CREATE INDEX ON m_large (note);
    CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.note = 'fired'; RETURN NEW; END $$;
    CREATE FUNCTION peek(int) RETURNS bigint IMMUTABLE LANGUAGE plpgsql
      AS 'BEGIN RETURN (SELECT count(*) FROM public.m_large WHERE $1 = 1); END';
    SELECT lo_from_bytea(7, 'a large object');`,
  mysql: `CREATE TABLE log (line text);
    CREATE TABLE digits (n int); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
    CREATE TABLE m_large (id int PRIMARY KEY, note varchar(400), KEY by_note (note(40)));
    INSERT INTO m_large SELECT n, concat(repeat(sha2(n, 256), 5), ';\\nINSERT INTO \`')
      FROM (SELECT 1 + a.n + 10 * b.n + 100 * c.n + 1000 * d.n + 10000 * e.n AS n
        FROM digits a, digits b, digits c, digits d, digits e WHERE e.n < 4) numbers;`,
};

const traits = dialect === 'postgres' ? postgresTraits : mysqlTraits;
const table = fc.record({
  letter: fc.constantFrom(...'abyz'),
  traits: fc.subarray(Object.keys(traits)),
  rows: fc.constantFrom(0, 1, 40, 2500),
});
const tables = await fc.sample(table, {
  seed: Number(seed),
  numRuns: dialect === 'postgres' ? 20 : 8,
  unbiased: true,
});

console.log(starts[dialect]);
let earlier = 'm_large';
for (const [at, { letter, traits: own, rows }] of tables
  .sort((one, other) => other.rows - one.rows)
  .entries()) {
  const name = `${letter}${at}`;
  console.log(`CREATE TABLE ${name} (id int PRIMARY KEY, note varchar(400));`);
  console.log(`INSERT INTO ${name} SELECT id, left(note, 200) FROM m_large WHERE id <= ${rows};`);
  // A child would have to give values for the columns that later traits add.
  const inTurn = own.includes('child')
    ? ['child', ...own.filter((trait) => !/child|sequence/.test(trait))]
    : own;
  for (const trait of inTurn) console.log(traits[trait](name, earlier));
  earlier = name;
}
