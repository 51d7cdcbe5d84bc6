#!/bin/bash
# Runs in a Pod, and fills its /backups with the real tools.
set -euo pipefail
export PATH=/usr/lib/postgresql/17/bin:$PATH PGHOST=/tmp PGUSER=postgres
cd /backups

initdb --no-sync --username postgres /tmp/data >/dev/null
pg_ctl --pgdata /tmp/data --silent --log /tmp/postgres.log start \
  --options '-k /tmp -c listen_addresses= -c fsync=off -c max_locks_per_transaction=256'

psql --quiet <<'SQL'
create table customers as select n as id, md5(n::text) as name from generate_series(1, 100) n;
create table orders as select n as id, n % 100 + 1 as customer_id, n * 3 as total from generate_series(1, 2000) n;
alter table orders add primary key (id);
SQL
pg_dump --format custom --file shop.dump
head -c "$(($(stat -c %s shop.dump) * 2 / 3))" shop.dump >truncated.dump

dump_that_runs() { pg_dump | sed "/^SET row_security/a $1"; }

# Its restore goes on only when a test creates /tmp/go, so that no test depends on speed.
dump_that_runs "DO 'begin while pg_stat_file(''/tmp/go'', true) is null loop perform pg_sleep(0.1); end loop; end';" >held.sql
dump_that_runs "SELECT length(repeat('x', 900000000 + (random() * 2)::int));" >greedy.sql
dump_that_runs "CREATE TABLE public.filler AS SELECT n, repeat('x', 1000) FROM generate_series(1, 300000) n;" >large.sql
dump_that_runs 'CREATE TABLE public.boxes (side int, volume int GENERATED ALWAYS AS (side ^ 3) VIRTUAL);' |
  sed -E 's/^(-- Dumped (from database|by pg_dump) version) .*/\1 18.1/' >newer.sql

mkdir site
echo hello >site/index.html
echo world >site/about.html
tar --create --gzip --file site.tar.gz site

if [ "${1:-}" = --wide ]; then
  createdb wide
  seq 5000 | sed 's/.*/create table table_with_a_long_name_& as select & as id;/' | psql --quiet wide
  pg_dump wide | gzip >wide.sql.gz
fi
pg_ctl --pgdata /tmp/data --silent --mode immediate stop
