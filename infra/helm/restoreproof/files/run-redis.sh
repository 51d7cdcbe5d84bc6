# Runs Redis with these arguments, and keeps its password that of the file PASSWORD_FILE.
applied=$(cat "$PASSWORD_FILE")

while sleep 2; do
  wanted=$(cat "$PASSWORD_FILE")
  # An empty password would let everyone in.
  if [ -z "$wanted" ] || [ "$wanted" = "$applied" ]; then continue; fi
  if printf %s "$wanted" | REDISCLI_AUTH=$applied redis-cli -p "${PORT:-6379}" -x config set requirepass | grep -qx OK; then
    applied=$wanted
  fi
done &

exec redis-server --port "${PORT:-6379}" --requirepass "$applied" "$@"
