# For each seed: SEED.sql, a dump of a generated schema, and SEED.stock, the fingerprint of what the stock client makes of it.
# For PostgreSQL, the same as archives too.
here=$(dirname "$0")
engine=${1#generated-}

if [ "$engine" = postgres ]; then
  export PGDATA=/dev/shm/data PGHOST=/dev/shm PGUSER=postgres
  initdb --no-sync --auth=trust --username=postgres --encoding=UTF8 --locale=C
  pg_ctl start --wait --log=/dev/shm/log --options="-k $PGHOST -h '' -F"
  afresh() { dropdb --if-exists restored && createdb restored; }
  load() { psql --quiet --set=ON_ERROR_STOP=1 restored >/dev/null; }
  save() { pg_dump restored; }
  dialect=postgres seeds='1 2 3 4'
else
  flavour=$engine
  source "$here/mysql-server.sh"
  create_server
  start_server --innodb-flush-log-at-trx-commit=0 --skip-log-bin
  printf '[client]\nuser=root\nsocket=%s\n' "$socket" >"$HOME/.my.cnf"
  afresh() { sql --execute='DROP DATABASE IF EXISTS restored; CREATE DATABASE restored'; }
  load() { sql restored; }
  save() { "$([ "$engine" = mysql ] && echo mysqldump || echo mariadb-dump)" --loose-set-gtid-purged=OFF restored; }
  dialect=mysql seeds='1 2'
fi

for seed in $seeds; do
  afresh
  # In the last one, no table looks at another as it is loaded.
  node "$here/generated-schema.ts" $dialect "$seed" | sed "$([ "$seed" != 4 ] || echo '/AS (peek/d')" | load
  save >"$seed.sql"
  if [ $dialect = postgres ]; then
    # Compressed, their large table would be too small to be loaded in pieces.
    pg_dump --format=custom --compress=0 --no-sync --file="$seed.dump" restored
    pg_dump --format=directory --compress=0 --no-sync --file="$seed.d" restored
  fi
  afresh
  load <"$seed.sql"
  sh "$here/fingerprint.sh" "$engine" >"$seed.stock"
done
