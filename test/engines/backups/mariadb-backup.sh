source "$(dirname "$0")/shop.sh"
flavour=mariadb
source "$(dirname "$0")/mysql-server.sh"
create_server
start_server

physical() { mariadb-backup "${connection[@]}" --backup "$@"; }
logical() { mydumper --socket=$socket --user=root "$@"; }

sql --execute='CREATE DATABASE shop'
shop | sql shop
sql --execute="CREATE USER app@'%' IDENTIFIED BY 'secret'; GRANT ALL ON shop.* TO app@'%'"

physical --target-dir="$PWD/full"
physical --stream=mbstream --target-dir=/dev/shm --extra-lsndir=/dev/shm/sunday >full.mbstream
cp -R full prepared
mariadb-backup --no-defaults --prepare --target-dir="$PWD/prepared"

logical --database=shop --outputdir=mydumper
logical --database=shop --outputdir=mydumper-chunks --compress --rows=60

# Between backups, tables come, go and change their names.
mkdir chain streams
cp -R full chain/sunday
cp full.mbstream streams/sunday.mbstream
sql shop <<SQL
CREATE TABLE gone (id int PRIMARY KEY);
CREATE TABLE draft (id int PRIMARY KEY, note text, KEY (note(20)));
INSERT INTO draft SELECT seq, concat('$marker-', seq) FROM seq_1_to_10;
CREATE TABLE visits (id int PRIMARY KEY, note text) ENGINE = MyISAM;
INSERT INTO visits SELECT seq, concat('$marker-', seq) FROM seq_1_to_30;
CREATE TABLE \`né.e\` (id int PRIMARY KEY, note text) ENGINE = Aria;
INSERT INTO \`né.e\` SELECT seq, concat('$marker-', seq) FROM seq_1_to_20;
SQL
# A backup ends at the last checkpoint. Without a new one, Tuesday's would not need Monday's.
stop_server
start_server
physical --target-dir="$PWD/chain/monday" --incremental-basedir="$PWD/chain/sunday"
physical --stream=mbstream --target-dir=/dev/shm --incremental-basedir=/dev/shm/sunday \
  --extra-lsndir=/dev/shm/monday | gzip >streams/monday.mbstream.gz
sql shop <<SQL
DROP TABLE gone;
RENAME TABLE draft TO notes;
INSERT INTO notes SELECT seq, concat('$marker-', seq) FROM seq_11_to_15;
CREATE DEFINER = app@'%' VIEW buyers AS SELECT name FROM customers;
CREATE DEFINER = app@'%' TRIGGER counted AFTER INSERT ON notes FOR EACH ROW INSERT INTO visits VALUES (NEW.id + 100, '');
CREATE EVENT tidy ON SCHEDULE EVERY 1 SECOND STARTS '2037-01-01' DO DELETE FROM visits;
CREATE TABLE letters (id int PRIMARY KEY, body longtext, FULLTEXT (body));
INSERT INTO letters VALUES (1, concat(repeat('dear ', 9000), '$marker-7'));
CREATE TABLE years (id int PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2;
CREATE SEQUENCE tickets;
DELIMITER //
CREATE DEFINER = app@'%' FUNCTION doubled(n int) RETURNS int DETERMINISTIC BEGIN
  SET n = 2 * n;
  RETURN n;
END//
SQL
physical --target-dir="$PWD/chain/tuesday" --incremental-basedir="$PWD/chain/monday"
physical --stream=mbstream --target-dir=/dev/shm --incremental-basedir=/dev/shm/monday |
  gzip >streams/tuesday.mbstream.gz
physical --target-dir="$PWD/partial" --databases=shop
mariadb-backup --no-defaults --prepare --target-dir="$PWD/partial"
sql shop --execute='DROP SEQUENCE tickets'
logical --outputdir=mydumper-server --triggers --routines --events

# The files' layout is not the default one.
stop_server
server+=(--innodb-page-size=8k --innodb-undo-tablespaces=2)
create_server
start_server
sql --execute='CREATE DATABASE shop'
shop | sql shop
physical --stream=mbstream --target-dir=/dev/shm | gzip >small-pages.mbstream.gz
