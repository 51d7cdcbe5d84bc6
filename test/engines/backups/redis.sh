product=$1
"$product-server" --port 0 --unixsocket /dev/shm/socket --dir /dev/shm --rdbcompression no --enable-debug-command yes &
cli() { "$product-cli" -e -s /dev/shm/socket "$@"; }
save() { cli save && cp /dev/shm/dump.rdb "$1"; }
until cli ping; do kill -0 $! && sleep 0.1 || exit; done

save empty.rdb
for n in $(seq 200); do echo "SET order:$marker:$n $marker-$n"; done | cli
for n in $(seq 50); do echo "HSET customer:$n name $marker"; done | cli -n 3
save shop.rdb

# The base of these files holds the shop, and their commands add to it.
is_written() { ! cli info persistence | grep -Eq '^aof_rewrite_(in_progress|scheduled):1'; }
keep_files() {
  until is_written; do sleep 0.05; done
  cli set "order:$1" "$marker"
  printf '%s\n' multi "incr $1:visits" "incr $1:visits" exec | cli -n 3
  cli set "session:$1" "$marker" px 1
  cli ping
  cp -R /dev/shm/appendonlydir "$1"
  # Before Redis 7, the commands followed the base in one file.
  cat "$1"/*.base.* "$1"/*.incr.aof >"$1.aof"
  cli del "order:$1" "session:$1"
  cli -n 3 del "$1:visits"
}
cli debug set-active-expire 0
cli config set appendfsync always appendonly yes
keep_files preamble
cli config set aof-use-rdb-preamble no aof-timestamp-enabled yes
cli bgrewriteaof
keep_files commands

cli set session "$marker" px 1
save expired.rdb
