source "$(dirname "$0")/shop.sh"

shop | sqlite3 -bail shop.db
sqlite3 shop.db .dump >shop.sql
sqlite3 shop.db .schema | sqlite3 schema.db

# A copy of a database in use, whose rows are all still in its write-ahead log.
mkdir live
{
  echo 'PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;'
  shop
  echo '.shell cp /dev/shm/shop.db /dev/shm/shop.db-wal live'
} | sqlite3 -bail /dev/shm/shop.db
cp /dev/shm/shop.db closed.db

sqlite3 -bail old.db <<'SQL'
CREATE TABLE "it's ""odd""; né" (note text);
INSERT INTO "it's ""odd""; né" VALUES ('one' || char(10) || '.shell touch ran'), (char(10) || 'COMMIT;' || char(10));
CREATE TABLE ".shell touch ran" (id integer PRIMARY KEY AUTOINCREMENT);
CREATE VIRTUAL TABLE search USING fts5 (body);
INSERT INTO search VALUES ('how to restore');
ANALYZE;
SQL
sqlite3 old.db .dump >old.sql

# As an application leaves it that defines a collation of its own.
sqlite3 -bail application.db <<'SQL'
CREATE TABLE words (word text);
CREATE INDEX by_word ON words (word COLLATE NOCASE);
INSERT INTO words VALUES ('b'), ('A'), ('C');
.dbconfig defensive off
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, 'NOCASE', 'folded');
SQL
