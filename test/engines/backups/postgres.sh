source "$(dirname "$0")/shop.sh"
export PGDATA=/dev/shm/data PGHOST=/dev/shm PGUSER=postgres PGCLIENTENCODING=UTF8
sql() { psql --quiet --set=ON_ERROR_STOP=1 "$@"; }

# Without page checksums, only the index check can find a changed row.
initdb --no-sync --auth=trust --username=postgres --encoding=UTF8 --locale=C --wal-segsize=1 --no-data-checksums
pg_ctl start --wait --log=/dev/shm/log --options="-k $PGHOST -h '' -F -c summarize_wal=on"

createdb shop
shop | sql shop
pg_dump shop --file=shop.sql
pg_dump shop --inserts --file=inserts.sql
pg_dump shop --clean --file=clean.sql
pg_dump shop --create --file=create.sql
pg_dump shop --use-set-session-authorization --file=as-owners.sql
pg_dump shop --format=custom --file=shop.dump
pg_dump shop --format=custom --schema-only --file=schema.dump
pg_dump shop --format=directory --file=shop.d
pg_dump shop --format=tar --file=shop.tar

pg_basebackup --checkpoint=fast --no-sync --pgdata=base
pg_basebackup --checkpoint=fast --no-sync --pgdata=base-tars --format=tar --compress=gzip:1
pg_basebackup --checkpoint=fast --no-sync --pgdata=base-without-wal --wal-method=none
pg_basebackup --checkpoint=fast --no-sync --pgdata=base-incremental --incremental=base/backup_manifest
sql shop --tuples-only --no-align --command="SELECT pg_relation_filepath('customers')" >customers.path

createdb wiki
sql wiki --command="CREATE TABLE orders (title text); INSERT INTO orders VALUES ('$marker')"
sql --command="CREATE ROLE editor LOGIN PASSWORD '$marker'; ALTER DATABASE wiki OWNER TO editor"
sql --command="ALTER DATABASE wiki SET work_mem = '5MB'"
pg_dump wiki --format=custom --file=wiki.dump
pg_dumpall --file=cluster.sql
pg_dumpall --clean --file=cluster-clean.sql
mkdir nightly
pg_dumpall --globals-only --file=nightly/globals.sql
pg_dump shop --format=custom --file=nightly/shop.dump
pg_dump wiki | gzip >nightly/wiki.sql.gz

# What a server that has been in use for years collects.
mkdir /dev/shm/fast
sql --command="CREATE TABLESPACE fast LOCATION '/dev/shm/fast'" --command='CREATE DATABASE "old shop"'
sql "old shop" <<'SQL'
CREATE ROLE "Shop Owner";
CREATE ROLE auditor;
CREATE EXTENSION citext;
CREATE SCHEMA "Sales; 2024";
CREATE TABLE "Sales; 2024"."it's ""odd"", né" (note citext) TABLESPACE fast;
INSERT INTO "Sales; 2024"."it's ""odd"", né" VALUES
  (E'\\! touch ran'), (E'\\.'), (E'one\n-- PostgreSQL database dump complete\n'), ('DROP TABLE events;'),
  ('WARNING: not from pg_dump'), ('SET transaction_timeout = 0;');
CREATE TABLE "$(touch ran)" (id int);
CREATE TABLE events (at date, kind text) PARTITION BY RANGE (at);
CREATE TABLE events_2024 PARTITION OF events FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
INSERT INTO events VALUES ('2024-05-01', 'a'), ('2024-06-01', 'b');
ALTER TABLE events OWNER TO "Shop Owner";
CREATE POLICY audited ON events TO auditor USING (true);
CREATE MATERIALIZED VIEW kinds AS SELECT DISTINCT kind FROM events;
CREATE FUNCTION advice() RETURNS text LANGUAGE sql AS $body$ SELECT '
\! touch ran
COPY events FROM PROGRAM ''touch ran'';' $body$;
CREATE FUNCTION purge() RETURNS void BEGIN ATOMIC DELETE FROM events; END;
CREATE PUBLICATION everything FOR ALL TABLES;
SQL
pg_dump "old shop" --file=old.sql
pg_dump "old shop" --format=custom --file=old.dump

# As if the server had run on another version of its C library.
sql --command="UPDATE pg_database SET datcollate = 'C.UTF-8', datcollversion = '2.17' WHERE datname = 'shop'"
sql shop <<'SQL'
CREATE FUNCTION fold(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION folded_length(text) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN length($1); END';
CREATE INDEX by_length ON customers (folded_length(name));
CREATE OR REPLACE FUNCTION folded_length(text) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN length(fold($1)); END';
SQL
pg_basebackup --checkpoint=fast --no-sync --pgdata=base-old --format=tar --compress=gzip:1
pg_basebackup --checkpoint=fast --no-sync --pgdata=base-lz4 --format=tar --compress=lz4

# pg_dump restores with an empty search path, under which this constraint no longer finds its function.
sql wiki <<'SQL'
CREATE FUNCTION longest() RETURNS int LANGUAGE sql AS 'SELECT 80';
CREATE FUNCTION fits(text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN length($1) < longest(); END';
ALTER TABLE orders ADD CHECK (fits(title));
SQL
pg_dump wiki --format=custom --file=search-path.dump

# As from Alpine, whose collations have no version and sort otherwise.
createdb words --template=template0 --locale-provider=icu --icu-locale=en
sql words --command="CREATE TABLE words (word text PRIMARY KEY); INSERT INTO words VALUES ('a'), ('A')"
sql --command="UPDATE pg_database SET datlocale = 'en-u-kf-upper', datcollversion = NULL WHERE datname = 'words'"
pg_basebackup --checkpoint=fast --no-sync --pgdata=base-unversioned --format=tar --compress=gzip:1

sql --command='DROP DATABASE words' --command='DROP DATABASE "old shop"' --command='DROP TABLESPACE fast' --command=CHECKPOINT
cp -R $PGDATA copied-running
pg_ctl stop --wait
cp -R $PGDATA copied-stopped
