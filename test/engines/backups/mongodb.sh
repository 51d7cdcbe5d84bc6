# The script has a network of its own, so MongoDB's usual port on loopback is free.
mkdir /dev/shm/data
mongod --dbpath /dev/shm/data --bind_ip 127.0.0.1,/dev/shm/mongod.sock --nounixsocket --replSet shop \
  --setParameter ttlMonitorEnabled=false >/dev/shm/log &
until grep -q 'Waiting for connections' /dev/shm/log; do kill -0 $! && sleep 0.1 || exit; done
node "$(dirname "$0")/mongodb.ts"
