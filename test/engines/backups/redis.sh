product=$1
"$product-server" --port 0 --unixsocket /dev/shm/socket --dir /dev/shm --rdbcompression no --enable-debug-command yes &
cli() { "$product-cli" -e -s /dev/shm/socket "$@"; }
save() { cli save && cp /dev/shm/dump.rdb "$1"; }
until cli ping; do kill -0 $! && sleep 0.1 || exit; done

save empty.rdb
for n in $(seq 200); do echo "SET order:$marker:$n $marker-$n"; done | cli
for n in $(seq 50); do echo "HSET customer:$n name $marker"; done | cli -n 3
save shop.rdb

cli debug set-active-expire 0
cli set session "$marker" px 1
save expired.rdb
