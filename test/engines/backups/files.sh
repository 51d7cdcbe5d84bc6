mkdir -p /dev/shm/{site/pages,hollow/pages,hollow/uploads}
(
  cd /dev/shm/site
  for n in $(seq 10 29); do echo "$marker-$n" >"pages/$n.txt"; done
  echo hello >index.html
  echo odd >$'it\'s "odd"; $(touch ran)\nné'
  ln -s index.html default.html
)
tar --create --sort=name --file=site.tar --directory=/dev/shm/site .
tar --create --file=empty.tar --directory=/dev/shm/hollow .
