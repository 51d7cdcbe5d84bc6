# What a careful DBA would script with the engines' own programs: `commands.sh FUNCTION ARGS...`, in an empty folder.
set -euo pipefail
export PGDATA=$PWD/data PGHOST=$PWD PGUSER=postgres PGDATABASE=postgres

start_postgres() {
  local settings=(listen_addresses= fsync=off synchronous_commit=off full_page_writes=off wal_level=minimal
    max_wal_senders=0 max_wal_size=8GB maintenance_work_mem=512MB autovacuum=off)
  initdb --no-sync --username=postgres --auth=trust --encoding=UTF8 --locale=C >log
  pg_ctl start --wait --silent --log=log --options="-k $PGHOST $(printf -- '-c %s ' "${settings[@]}")"
  trap 'pg_ctl stop --silent --mode=immediate; rm -rf "$PGDATA"' EXIT
  sql() { psql --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1; }
}

start_mysql() {
  local server=(--no-defaults --datadir="$PWD/data" --socket="$PWD/socket" --log-error="$PWD/log" --mysqlx=OFF
    --skip-networking --skip-log-bin --innodb-doublewrite=OFF --innodb-flush-log-at-trx-commit=0
    --innodb-flush-method=nosync --innodb-buffer-pool-size=1G --performance-schema=OFF)
  client=(--no-defaults --socket="$PWD/socket" --user=root)
  mysqld "${server[@]}" --initialize-insecure
  mysqld "${server[@]}" &
  pid=$!
  trap 'kill -9 $pid; wait $pid 2>/dev/null || true; rm -rf data' EXIT
  until mysql "${client[@]}" --execute='ALTER INSTANCE DISABLE INNODB REDO_LOG; CREATE DATABASE app' 2>/dev/null; do
    kill -0 $pid
    sleep 0.05
  done
  sql() { mysql "${client[@]}" --skip-column-names app; }
}

# Sixty tables whose sizes fall off as 1/n, each with a primary key and two more indexes. They draw on `numbers`.
app_tables() {
  local n
  for n in $(seq 60); do
    echo "CREATE TABLE t$n (id integer PRIMARY KEY, owner integer NOT NULL, code varchar(32) NOT NULL, body varchar(200) NOT NULL);
      INSERT INTO t$n SELECT n, (n * 7919) % 5003, left(hash, 20), concat('Entry ', n, ' of table $n: ', hash)
        FROM numbers WHERE n <= $(($1 / n));
      CREATE INDEX t${n}_owner ON t$n (owner);
      CREATE INDEX t${n}_code ON t$n (code);"
  done
  echo 'DROP TABLE numbers;'
}

dump_app() {
  local rows=$1 plain=$2 custom=${3:-}
  start_postgres
  echo "CREATE TABLE numbers AS SELECT n::bigint, md5(n::text) AS hash FROM generate_series(1, $rows) n; $(app_tables "$rows")" | sql
  pg_dump | gzip >"$plain"
  [ -z "$custom" ] || pg_dump --format=custom --no-sync --file="$custom"
}

dump_pgbench() {
  start_postgres
  pgbench --initialize --quiet --scale=40 --foreign-keys 2>log
  pg_dump --format=custom --no-sync --file="$1"
}

dump_mysql() {
  start_mysql
  echo "SET cte_max_recursion_depth = $1;
    CREATE TABLE numbers (PRIMARY KEY (n))
      WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < $1) SELECT n, left(sha2(n, 256), 32) AS hash FROM up;
    $(app_tables "$1")" | sql
  mysqldump "${client[@]}" --set-gtid-purged=OFF app | gzip >"$2"
}

# Each restore takes the backup and the names of its tables, and prints the number of rows.
count() { echo "SELECT $(printf '(SELECT count(*) FROM %s) + ' "$@") 0;" | sql; }

restore_plain() {
  start_postgres
  gunzip <"$1" | sql >log
  count "${@:2}"
}

restore_custom() {
  start_postgres
  pg_restore --exit-on-error --jobs="$(nproc)" --dbname=postgres "$1"
  count "${@:2}"
}

restore_mysql() {
  start_mysql
  gunzip <"$1" | sql
  count "${@:2}"
}

"$@"
