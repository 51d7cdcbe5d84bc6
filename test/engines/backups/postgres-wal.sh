source "$(dirname "$0")/numbers.sh"
mkdir wal received bases chain
archive_command="cp %p $PWD/wal/%f"
more_settings='summarize_wal = on'
base() { pg_basebackup --checkpoint=fast --no-sync --format=tar --compress=gzip:1 "$@"; }

first_backup() {
  pg_receivewal --directory=received --compress=gzip:1 --synchronous --no-loop &
  receiver=$!
  until_true 'SELECT count(*) = 1 FROM pg_stat_replication'
  base -D bases/first --wal-method=none
}
second_backup() {
  base -D chain/full
  commit_up_to 33
  base -D chain/second --incremental=chain/full/backup_manifest
  commit_up_to 36
  base -D chain/third --incremental=chain/second/backup_manifest
  base -D bases/second
}
keep() { cp -a wal "$1"; }

begin
run_straight

# These rows are only in the segment that pg_receivewal has not finished.
commit_up_to 83
until_true 'SELECT flush_lsn = pg_current_wal_flush_lsn() FROM pg_stat_replication'
cp -a received received-live
kill $receiver

# Nothing writes while the copy is made, which is what a volume snapshot gives.
processes="$(head -1 "$PGDATA/postmaster.pid") $(sql 'SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()')"
kill -STOP $processes
cp -aL "$PGDATA" snapshot
kill -CONT $processes

fail_over
make_foreign

# Production raises its settings after the backup, and has things that a recovery must not set off.
export PGDATA=/dev/shm/changing PGPORT=5434
mkdir changing-wal
initdb --no-sync --auth=trust --username=postgres --locale=C --wal-segsize=1
cat >>"$PGDATA/postgresql.conf" <<CONF
archive_mode = on
archive_command = 'cp %p $PWD/changing-wal/%f'
restore_command = 'kill -9 \$PPID'
recovery_end_command = 'kill -9 \$PPID'
shared_preload_libraries = 'pg_stat_statements'
max_logical_replication_workers = 0
CONF
start
sql 'CREATE TABLE numbers (n int PRIMARY KEY, note text); CREATE EXTENSION pg_stat_statements'
base -D changing --wal-method=none
sql 'ALTER SYSTEM SET max_connections = 150' && sql 'ALTER SYSTEM SET max_prepared_transactions = 5'
pg_ctl stop && start
sql "CREATE SUBSCRIPTION feed CONNECTION 'host=/nowhere' PUBLICATION feed WITH (connect = false); ALTER SUBSCRIPTION feed ENABLE"
sql "BEGIN; INSERT INTO numbers VALUES (0); PREPARE TRANSACTION 'open'"
for rows in 1 2 3 4 5; do commit_up_to $rows && end_segment; done
