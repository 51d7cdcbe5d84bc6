# A server that commits numbered rows, with the backups that its binary logs can follow.
flavour=${1%-logs}
source "$(dirname "$0")/mysql-server.sh"
if [ "$flavour" = mysql ]; then
  dump() { mysqldump "${connection[@]}" --single-transaction "$@"; }
  with_position=(--source-data=2 --set-gtid-purged=OFF) with_gtid=(--set-gtid-purged=ON)
  without_position=(--set-gtid-purged=OFF)
  options=(--gtid-mode=ON --enforce-gtid-consistency=ON)
  follow="CHANGE REPLICATION SOURCE TO SOURCE_HOST='127.0.0.1', SOURCE_USER='root', SOURCE_SSL=0, SOURCE_AUTO_POSITION=1"
else
  dump() { mariadb-dump "${connection[@]}" --single-transaction "$@"; }
  with_position=(--master-data=1) with_gtid=(--master-data=2 --gtid)
  without_position=() options=()
  follow="CHANGE MASTER TO MASTER_HOST='127.0.0.1', MASTER_USER='root', MASTER_USE_GTID=slave_pos"
fi

# One commit for each row.
rows() { seq -f "INSERT INTO shop.ledger VALUES (%g, '$marker');" "$1" "$2" | sql; }
rotate() { sql --execute='FLUSH BINARY LOGS'; }
# A moment that is a whole second away from any commit.
mark() { sleep 1.05 && date +%FT%TZ >"$1" && sleep 1.05; }

begin() {
  create_server
  mkdir "$1"
  start_server "${options[@]}" --log-bin="$PWD/$1/binlog" --server-id=1 "${@:2}"
  sql --execute='CREATE DATABASE shop; CREATE TABLE shop.ledger (id int PRIMARY KEY, note text);
    CREATE DATABASE other; CREATE TABLE other.visits (id int); CREATE USER app'
  rows 1 5 && rotate && rows 6 10
}

begin logs
dump "${without_position[@]}" --databases shop >unplaced.sql
dump "${with_position[@]}" shop >position.sql
dump "${with_gtid[@]}" --databases shop >gtid.sql
dump "${with_gtid[@]}" --all-databases --routines --events >server.sql
if [ "$flavour" = mariadb ]; then
  mydumper --socket=$socket --user=root --database=shop --outputdir=mydumper
  mariadb-backup "${connection[@]}" --backup --target-dir="$PWD/physical"
fi

# binlog.000002, where the backups lie.
sleep 1
rows 11 20 && rotate

# binlog.000003, with what does not concern the shop.
rows 21 30
sql --execute="INSERT INTO other.visits VALUES (1); CREATE PROCEDURE other.nothing() DO 1; GRANT ALL ON shop.* TO app;
  USE other; ALTER TABLE shop.ledger ADD INDEX (note(5))"
mark middle
rows 31 40 && rotate

# binlog.000004, which a restart ends.
rows 41 49
sql --execute="/*!80020 SET binlog_transaction_compression = ON */; /*!80300 SET gtid_next = 'AUTOMATIC:tagged' */;
  BEGIN; INSERT INTO shop.ledger VALUES (50, '$marker'); COMMIT"
stop_server
start_server "${options[@]}" --log-bin="$PWD/logs/binlog" --server-id=1

# binlog.000005, which a crash ends.
rows 51 55
kill -KILL $pid && wait $pid || true
start_server "${options[@]}" --log-bin="$PWD/logs/binlog" --server-id=1

# binlog.000006, which is still being written.
sql --execute="CREATE TABLE shop.notes (id int PRIMARY KEY) ENGINE = MyISAM; INSERT INTO shop.notes VALUES (1);
  CREATE USER late; ALTER USER root@localhost IDENTIFIED BY 'changed';
  $(seq -f "INSERT INTO shop.ledger VALUES (%g, '$marker');" 56 60)"
cp -a logs copied
stop_server
rm -r logs && mv copied logs

# Another server with the same settings, and so the same file names.
begin foreign --skip-networking=0 --bind-address=127.0.0.1
rows 11 20 && rotate && rows 21 40 && rotate && rows 41 50

# It fails over. Its last three rows never reach the replica, which goes on without them.
mkdir -p failover/{old,new}
dump "${with_gtid[@]}" --databases shop >failover.sql
rows 51 60
old=$pid
use_server second
create_server
start_server "${options[@]}" --log-bin="$PWD/failover/new/binlog" --server-id=2
sql --execute="$follow; START REPLICA"
caught_up() { [ "$(sql --execute='SELECT count(*) FROM shop.ledger')" = 60 ]; }
for _ in $(seq 200); do caught_up && break || sleep 0.1; done
caught_up
sql --execute='STOP REPLICA'
(use_server first && rows 901 903)
rows 61 65 && rotate && rows 66 70
stop_server
pid=$old && stop_server
cp -a foreign/* failover/old
