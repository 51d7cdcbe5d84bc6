# Prints the SQL that makes the shop.
shop() {
  echo "CREATE TABLE numbers (n integer); INSERT INTO numbers VALUES $(seq -s, -f '(%g)' 200);"
  sed "s/@marker/$marker/" "$(dirname "${BASH_SOURCE[0]}")/shop.sql"
}
