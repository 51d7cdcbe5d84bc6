source "$(dirname "$0")/shop.sh"
server=(--no-defaults --datadir=/dev/shm/data --socket=/dev/shm/socket --skip-networking --performance-schema=OFF)
connection=(--no-defaults --socket=/dev/shm/socket --user=root --default-character-set=utf8mb4)

if [ "$1" = mysql ]; then
  mysqld "${server[@]}" --initialize-insecure --auto-generate-certs=OFF
  mysqld "${server[@]}" --mysqlx=OFF --auto-generate-certs=OFF &
  sql() { mysql "${connection[@]}" "$@"; }
  dump() { mysqldump "${connection[@]}" "$@"; }
  zones() { mysql_tzinfo_to_sql "$@"; }
else
  mariadb-install-db "${server[@]}" --auth-root-authentication-method=normal --skip-test-db --force
  mariadbd "${server[@]}" &
  sql() { mariadb "${connection[@]}" "$@"; }
  dump() { mariadb-dump "${connection[@]}" "$@"; }
  zones() { mariadb-tzinfo-to-sql "$@"; }
fi
until sql --execute='DO 1'; do kill -0 $! && sleep 0.1 || exit; done

sql --execute='CREATE DATABASE shop'
shop | sql shop
dump shop >shop.sql
dump shop --no-data >schema.sql
dump shop --skip-comments >uncommented.sql

# What a server that has been in use for years collects.
sql <<'SQL'
CREATE USER app@'%';
GRANT ALL ON *.* TO app@'%';
CREATE DATABASE `old shop`;
USE `old shop`;
CREATE TABLE `it's ``odd``; né` (note text, raw blob);
INSERT INTO `it's ``odd``; né` VALUES
  ('one\n\\! touch ran\n', x'00ff0d0a5c'), ('\n-- Dump completed on 2001-01-01  0:00:00\n', NULL), ('system ls', NULL);
CREATE TABLE log (line text);
CREATE DEFINER = app@'%' VIEW notes AS SELECT note FROM `it's ``odd``; né`;
CREATE DEFINER = app@'%' TRIGGER logged AFTER INSERT ON `it's ``odd``; né` FOR EACH ROW INSERT INTO log VALUES ('new');
CREATE DEFINER = app@'%' PROCEDURE advice() SELECT '
Warning: not from the dump tool';
CREATE EVENT tidy ON SCHEDULE EVERY 1 SECOND STARTS '2037-01-01' DO DELETE FROM log;
SQL
dump --routines --events --databases 'old shop' >old.sql
dump --routines --events --all-databases --flush-privileges >server.sql

# A sound database that a new server does not take as it is.
zones /usr/share/zoneinfo/Asia/Tokyo Asia/Tokyo | sql mysql
sql <<SQL
CREATE DATABASE branch;
USE branch;
CREATE TABLE orders (id int PRIMARY KEY, region int, KEY (region));
INSERT INTO orders VALUES (1, 1), (2, 1);
SET innodb_strict_mode = OFF;
CREATE TABLE survey ($(seq -s, -f 'answer_%g text' 14)) ROW_FORMAT = COMPACT;
INSERT INTO survey (answer_1) VALUES ('$marker');
/*!80400 SET restrict_fk_on_non_standard_key = OFF */;
CREATE TABLE visits (region int, FOREIGN KEY (region) REFERENCES orders (region));
INSERT INTO visits VALUES (1);
CREATE FUNCTION doubled(n int) RETURNS int DETERMINISTIC RETURN 2 * n;
CREATE VIEW buyers AS SELECT name FROM shop.customers;
CREATE VIEW doubles AS SELECT doubled(id) AS id FROM orders;
CREATE VIEW first_buyers AS SELECT name FROM buyers LIMIT 3;
CREATE VIEW regions AS SELECT region FROM orders;
SET time_zone = 'Asia/Tokyo';
CREATE EVENT tidy ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO DELETE FROM visits;
SQL
dump --events branch >branch.sql
dump --skip-comments branch orders >uncommented-branch.sql

if [ "$1" = mariadb ]; then php "$(dirname "$0")/adminer.php" /dev/shm/socket shop >adminer.sql; fi
