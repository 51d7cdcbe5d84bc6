# Debian's pgBackRest and Barman know Debian's PostgreSQL, and not the newest.
PATH=/usr/lib/postgresql/15/bin:$PATH
source "$(dirname "$0")/numbers.sh"

# Barman Cloud needs a store. This one is inside the script's own network.
export AWS_ACCESS_KEY_ID=maker AWS_SECRET_ACCESS_KEY=maker AWS_DEFAULT_REGION=us-east-1
store=http://127.0.0.1:8333
mkdir /dev/shm/store wal
echo '{"identities": [{"name": "maker", "credentials": [{"accessKey": "maker", "secretKey": "maker"}], "actions": ["Admin"]}]}' >/dev/shm/s3.json
weed server -s3 -s3.config=/dev/shm/s3.json -dir=/dev/shm/store -ip=127.0.0.1 -master.raftHashicorp -master.telemetry=false \
  -master.volumeSizeLimitMB=64 -volume.max=100 -s3.port.iceberg=0 -filer.localSocket=/dev/shm/filer.sock -s3.localSocket=/dev/shm/s3.sock &>/dev/null &
barman() { "barman-cloud-$1" --endpoint-url $store "${@:2}"; }

export PGBACKREST_CONFIG=/dev/shm/pgbackrest.conf PGBACKREST_STANZA=shop
cat >$PGBACKREST_CONFIG <<CONF
[global]
repo1-path=$PWD/plain
repo2-path=$PWD/sealed
repo2-cipher-type=aes-256-cbc
repo2-cipher-pass=the-password-of-a-test
repo2-bundle=y
repo2-block=y
beta=y
lock-path=/dev/shm/locks
log-level-file=off
log-level-console=error
start-fast=y
compress-level=1
[shop]
pg1-socket-path=/dev/shm
pg1-user=postgres
CONF
archive_command="pgbackrest --pg1-path=\$PWD archive-push %p && cp %p $PWD/wal/%f"
backrest() { pgbackrest --pg1-path="$PGDATA" "$@"; }

first_backup() {
  backrest --repo=1 backup --type=full --compress-type=lz4
  backrest --repo=2 backup --type=full --compress-type=zst
  until barman backup --immediate-checkpoint --gzip --max-archive-size=10MB s3://made/cnpg shop; do sleep 1; done
}
second_backup() {
  backrest --repo=1 backup --type=diff --compress-type=lz4
  commit_up_to 35
  backrest --repo=1 backup --type=incr --compress-type=lz4
  backrest --repo=2 backup --type=incr --compress-type=zst
  barman backup --immediate-checkpoint --bzip2 s3://made/cnpg shop
}

# One process archives all new files, since Barman takes most of a second to start.
keep() {
  mkdir "$1"
  cp -a plain sealed "$1"
  /usr/bin/python3 - "$1/barman" $store <<'PYTHON'
import boto3, itertools, pathlib, sys
from barman.clients import cloud_walarchive

target, store = sys.argv[1:]
for file, compression in zip(sorted(pathlib.Path("wal").iterdir()), itertools.cycle([["--gzip"], ["--bzip2"], []])):
    cloud_walarchive.main(["--endpoint-url", store, *compression, "s3://made/cnpg", "shop", str(file)])
    file.unlink()
for stored in boto3.resource("s3", endpoint_url=store).Bucket("made").objects.all():
    copy = pathlib.Path(target, stored.key)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(stored.get()["Body"].read())
PYTHON
}

begin
backrest stanza-create
run_straight
fail_over
make_foreign
