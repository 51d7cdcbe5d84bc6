# Dumps that are sound, and that the stock restore command does not load as they are.
source "$(dirname "$0")/shop.sh"
export PGDATA=/dev/shm/data PGHOST=/dev/shm PGUSER=postgres PGCLIENTENCODING=UTF8
sql() { psql --quiet --set=ON_ERROR_STOP=1 "$@"; }
initdb --no-sync --auth=trust --username=postgres --encoding=UTF8 --locale=C
pg_ctl start --wait --log=/dev/shm/log --options="-k $PGHOST -h '' -F"

for name in north south; do
  createdb $name
  shop | sql $name
done
sql south --command="DELETE FROM orders WHERE id > 120; SELECT lo_from_bytea(0, 'a large object')"
sql north --command='CREATE ROLE clerk; ALTER TABLE orders OWNER TO clerk'
for name in north south; do
  pg_dump $name --file=$name.sql
  pg_dump $name --format=custom --file=$name.dump
done
pg_dump north --create --file=north-create.sql
pg_dumpall --globals-only --file=globals.sql
pg_dump north --format=custom --statistics >>appended.dump
pg_dump south --format=custom >>appended.dump
for name in north south; do pg_dump $name --format=custom --compress=0; done | cat >piped.dump

echo 7 >/dev/shm/rates.csv
createdb depot
sql depot <<SQL
CREATE SCHEMA extensions;
CREATE EXTENSION citext;
CREATE EXTENSION pg_trgm SCHEMA extensions;
CREATE EXTENSION "uuid-ossp" SCHEMA extensions;
CREATE EXTENSION btree_gist;
CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE rates (rate int) SERVER files OPTIONS (filename '/dev/shm/rates.csv');
CREATE VIEW good_rates AS SELECT rate FROM rates WHERE rate > 0;
CREATE MATERIALIZED VIEW cached_rates AS SELECT rate FROM good_rates;
CREATE FUNCTION top_rate() RETURNS int LANGUAGE sql AS 'SELECT max(rate) FROM public.rates';
CREATE MATERIALIZED VIEW cached_top AS SELECT top_rate();

CREATE SCHEMA people;
CREATE TYPE people.mood AS ENUM ('calm');
CREATE TABLE people.drivers (id int PRIMARY KEY, mood people.mood);
CREATE FUNCTION people.audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
INSERT INTO people.drivers VALUES (1, 'calm');

CREATE TABLE trips (
  id uuid DEFAULT extensions.uuid_generate_v4(), driver int REFERENCES people.drivers, town citext, note text,
  days int4range, EXCLUDE USING gist (driver WITH =, days WITH &&)
);
CREATE INDEX ON trips USING gin (note extensions.gin_trgm_ops);
CREATE TRIGGER audited BEFORE INSERT ON trips FOR EACH ROW EXECUTE FUNCTION people.audit();
COMMENT ON CONSTRAINT trips_driver_fkey ON trips IS 'who drove';
INSERT INTO trips (driver, town, note) VALUES (1, 'Ely', '$marker'), (1, 'Rye', '$marker');
CREATE VIEW roster AS SELECT id FROM people.drivers;
CREATE VIEW roster_size AS SELECT count(*) FROM roster;
GRANT SELECT ON roster TO clerk;
CREATE MATERIALIZED VIEW towns AS SELECT town FROM trips;
SQL
for format in plain custom; do
  pg_dump depot --format=$format --file=depot.$format
  pg_dump depot --format=$format --schema=public --exclude-table='*rates' --exclude-table=cached_top --file=schema.$format
  pg_dump depot --format=$format --table=people.drivers --file=table.$format
done
