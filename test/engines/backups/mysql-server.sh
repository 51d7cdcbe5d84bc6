# Sourced: a server of the flavour in $flavour, and its client.
use_server() {
  data=/dev/shm/$1 socket=/dev/shm/$1.sock
  server=(--no-defaults --datadir=$data --socket=$socket --skip-networking --performance-schema=OFF)
  connection=(--no-defaults --socket=$socket --user=root)
}
use_server first

sql() { "$flavour" "${connection[@]}" --default-character-set=utf8mb4 --skip-column-names "$@"; }

create_server() {
  rm -rf "$data"
  if [ "$flavour" = mysql ]; then
    mysqld "${server[@]}" --initialize-insecure --auto-generate-certs=OFF
  else
    mariadb-install-db "${server[@]}" --auth-root-authentication-method=normal --skip-test-db --force \
      --innodb-log-file-size=4M
  fi
}

start_server() {
  if [ "$flavour" = mysql ]; then
    mysqld "${server[@]}" --mysqlx=OFF --auto-generate-certs=OFF "$@" &
  else
    mariadbd "${server[@]}" --innodb-log-file-size=4M "$@" &
  fi
  pid=$!
  until sql --execute='DO 1'; do kill -0 $pid && sleep 0.1 || exit; done
}

stop_server() {
  kill $pid
  wait $pid
}
