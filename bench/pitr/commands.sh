# pgBackRest and PostgreSQL as a careful DBA would run them: `commands.sh FUNCTION ARGS...`, in an empty folder.
set -euo pipefail
export PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=$PWD/data PGHOST=$PWD PGUSER=postgres PGDATABASE=postgres
# Debian lets only postgres read the default configuration.
export PGBACKREST_CONFIG=/dev/null
export PGBACKREST_STANZA=shop PGBACKREST_PG1_PATH=$PGDATA PGBACKREST_PG1_SOCKET_PATH=$PWD PGBACKREST_PG1_USER=postgres \
  PGBACKREST_LOCK_PATH=$PWD/locks PGBACKREST_SPOOL_PATH=$PWD/spool PGBACKREST_LOG_LEVEL_FILE=off PGBACKREST_PROCESS_MAX=$(nproc)
sql() { psql --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1 "$@"; }

# Updates all over a table of constant size, so that ten times the log is not ten times the data.
write_until_segment() {
  until [ "$(sql --command="SELECT pg_current_wal_lsn() - '$start' >= $1 * 2 ^ 24")" = t ]; do
    sql <<'SQL'
SELECT format('UPDATE accounts SET balance = balance + 1 WHERE id IN (%s)', string_agg((random() * 200000)::int::text, ','))
FROM generate_series(1, 40000) n GROUP BY n % 200 \gexec
INSERT INTO rounds VALUES (now());
VACUUM accounts;
SQL
  done
  local last
  last=$(sql --command='SELECT pg_walfile_name(pg_switch_wal())')
  until [ "$(sql --command="SELECT last_archived_wal >= '$last' FROM pg_stat_archiver")" = t ]; do sleep 0.2; done
}

make_archives() {
  local large=$1/large
  mkdir -p "$large/wal"
  export PGBACKREST_REPO1_PATH=$large/repository PGBACKREST_COMPRESS_TYPE=zst
  initdb --username=postgres --auth=trust --encoding=UTF8 --data-checksums --no-sync >log
  echo "archive_command = 'pgbackrest archive-push %p && gzip -1 <%p >$large/wal/%f.gz'" >>data/postgresql.conf
  pg_ctl start --wait --silent --log=log --options="-k $PGHOST -F -c archive_mode=on -c autovacuum=off"
  pgbackrest stanza-create
  sql --command='CREATE TABLE accounts AS SELECT n AS id, 0 AS balance, md5(n::text) AS owner FROM generate_series(1, 200000) n' \
    --command='ALTER TABLE accounts ADD PRIMARY KEY (id); CREATE TABLE rounds (at timestamptz)'
  pg_basebackup --checkpoint=fast --format=tar --compress=gzip:1 --wal-method=none --pgdata="$large/base" 2>log
  pgbackrest backup --type=full --start-fast
  start=$(sql --command='SELECT pg_current_wal_lsn()')
  write_until_segment "$2"
  cp -a "$large" "$1/usual"
  write_until_segment $((10 * $2))
}

# The settings that `verify` replays with.
replay_and_count() {
  pg_ctl start --wait --silent --timeout=3600 --log=log --options="-k $PGHOST -h '' -c fsync=off -c full_page_writes=off \
    -c synchronous_commit=off -c wal_init_zero=off -c wal_recycle=off -c hot_standby=off -c autovacuum=off -c jit=off -c shared_buffers=128MB"
  until grep -q '^ready' data/postmaster.pid; do sleep 0.02; done
  sql --command='SELECT (SELECT count(*) FROM accounts) + (SELECT count(*) FROM rounds)'
  pg_ctl stop --wait --silent --mode=immediate
  rm -r data
}

restore_pgbackrest() {
  export PGBACKREST_REPO1_PATH=$1/repository PGBACKREST_ARCHIVE_ASYNC=y
  pgbackrest restore --archive-mode=off
  replay_and_count
}

restore_base_backup() {
  mkdir -m 700 data
  tar --extract --gzip --file="$1/base/base.tar.gz" --directory=data
  printf '%s\n' "restore_command = 'gzip -dc $1/wal/%f.gz >%p'" 'archive_mode = off' >>data/postgresql.conf
  touch data/recovery.signal
  replay_and_count
}

"$@"
