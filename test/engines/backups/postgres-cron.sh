# Debian builds pg_cron for its own PostgreSQL.
export PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/dev/shm/data PGHOST=/dev/shm PGUSER=postgres
initdb --no-sync --auth=trust --username=postgres --encoding=UTF8 --locale=C
cron="-c shared_preload_libraries=pg_cron -c cron.database_name='it is' -c max_worker_processes=0"
pg_ctl start --wait --log=/dev/shm/log --options="-k $PGHOST -h '' -F $cron"

createdb 'it is'
psql --quiet --set=ON_ERROR_STOP=1 'it is' <<SQL
CREATE EXTENSION pg_cron;
CREATE TABLE sessions AS SELECT '$marker' AS token;
SELECT cron.schedule('@reboot', 'DELETE FROM sessions');
SQL
pg_dump 'it is' --format=custom --file=cron.dump
pg_dumpall --file=cron.sql
