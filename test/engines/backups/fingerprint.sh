# Prints the schema of each database, and a digest of each table's rows in any order. Takes the engine.
by_table() { awk '/^(COPY|INSERT INTO) / { table = $2 $3 } { print table, $0 }' | sort | sha256sum; }

if [ "$1" = postgres ]; then
  names="SELECT datname FROM pg_database WHERE datname !~ '^(template|restoreproof)' ORDER BY 1"
  psql --no-align --tuples-only --command="$names" | while read -r name; do
    pg_dump --schema-only --restrict-key=same "$name"
    pg_dump --data-only --restrict-key=same "$name" 2>/dev/null | by_table
  done
else
  dump=mysqldump
  [ "$1" = mysql ] || dump=mariadb-dump
  "$1" --skip-column-names --execute='SHOW DATABASES' | grep -Evx 'mysql|sys|(information|performance)_schema' |
    while read -r name; do
      $dump --no-data --routines --skip-comments "$name" 2>/dev/null
      $dump --no-create-info --skip-triggers --skip-extended-insert --skip-comments "$name" 2>/dev/null | by_table
    done
fi
