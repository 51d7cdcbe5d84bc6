# The engines' own programs with their stock settings: `commands.sh FUNCTION ARGS...`, in an empty folder.
set -euo pipefail
export PGDATA=$PWD/data PGHOST=$PWD PGUSER=postgres PGDATABASE=postgres
count_rows='SELECT (SELECT count(*) FROM customers) + (SELECT count(*) FROM orders) + (SELECT count(*) FROM items)'

shop() { sed "s/@count/$1/g" "$(dirname "$0")/shop.sql"; }

start_postgres() {
  initdb --username=postgres --auth=trust --encoding=UTF8 >log
  pg_ctl start --wait --silent --log=log --options="-k $PGHOST $*"
}

dump_postgres() {
  local count=$1 custom=$2 plain=${3:-}
  start_postgres -F -c maintenance_work_mem=512MB -c wal_level=minimal -c max_wal_senders=0
  {
    echo "CREATE TABLE numbers AS SELECT generate_series(1, $count) AS n;"
    echo "CREATE FUNCTION digest(text) RETURNS text RETURN md5(\$1);"
    echo "CREATE FUNCTION moment(n integer) RETURNS timestamp RETURN timestamp '2026-01-01' + n * interval '1s';"
    shop "$count"
  } | psql --quiet --set=ON_ERROR_STOP=1 --single-transaction --file=-
  pg_dump --format=custom --no-sync --file="$custom"
  [ -z "$plain" ] || pg_dump --no-sync --file="$plain"
}

restore_postgres() {
  start_postgres
  "$@" >log
  psql --tuples-only --command="$count_rows"
  pg_ctl stop --wait --silent
}

restore_custom() { restore_postgres pg_restore --exit-on-error --dbname=postgres "$1"; }
restore_plain() { restore_postgres psql --quiet --set=ON_ERROR_STOP=1 --file="$1"; }

client=(--no-defaults --socket="$PWD/socket" --user=root)

start_mysql() {
  local server=(--no-defaults --datadir="$PWD/data" --socket="$PWD/socket" --log-error="$PWD/log" --mysqlx=OFF)
  mysqld "${server[@]}" --initialize-insecure
  mysqld "${server[@]}" &
  until [ -S socket ] && mysql "${client[@]}" --execute='CREATE DATABASE shop' 2>/dev/null; do
    kill -0 $!
    sleep 0.05
  done
}

dump_mysql() {
  start_mysql
  {
    echo "SET cte_max_recursion_depth = $1;"
    echo "CREATE TABLE numbers WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < $1) TABLE up;"
    echo "CREATE FUNCTION digest(seed text) RETURNS char(32) DETERMINISTIC RETURN left(sha2(seed, 256), 32);"
    echo "CREATE FUNCTION moment(n integer) RETURNS datetime DETERMINISTIC RETURN '2026-01-01' + INTERVAL n SECOND;"
    shop "$1"
  } | mysql "${client[@]}" shop
  mysqldump "${client[@]}" --set-gtid-purged=OFF --result-file="$2" shop
}

restore_mysql() {
  start_mysql
  mysql "${client[@]}" shop <"$1"
  mysql "${client[@]}" --skip-column-names --execute="$count_rows" shop
  mysqladmin "${client[@]}" shutdown
  wait
}

"$@"
