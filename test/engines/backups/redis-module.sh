cc -shared -fPIC -o counter.so "$(dirname "$0")/counter-module.c"
redis-server --port 0 --unixsocket /dev/shm/socket --dir /dev/shm --loadmodule "$PWD/counter.so" &
cli() { redis-cli -e -s /dev/shm/socket "$@"; }
until cli ping; do kill -0 $! && sleep 0.1 || exit; done

cli counter visits
cli save
cp /dev/shm/dump.rdb counter.rdb
