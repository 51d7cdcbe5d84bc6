// What every executor understands, and all that one which states no capabilities does. Never add to this list.
const terms = `
  name
  source
  source.file source.file.path source.file.volume source.file.secret source.file.inside source.file.pick
  source.file.pick=newest source.file.pick.randomWithin
  source.s3 source.s3.url source.s3.endpoint source.s3.region source.s3.secret source.s3.inside
  source.s3.pick source.s3.pick=newest source.s3.pick.randomWithin
  source.https source.https.url source.https.secret source.https.inside source.https.pick
  source.https.pick=newest source.https.pick.randomWithin
  source.restic source.restic.repository source.restic.host source.restic.tags source.restic.volume
  source.restic.secret source.restic.inside source.restic.pick source.restic.pick=newest
  source.restic.pick.randomWithin
  source.borg source.borg.repository source.borg.archive source.borg.volume source.borg.secret
  source.borg.inside source.borg.pick source.borg.pick=newest source.borg.pick.randomWithin
  engine engine=postgres engine=mysql engine=mariadb engine=sqlite engine=redis engine=valkey engine=etcd
  engine=files
  engineVersion timeout allowEmpty
  assert
  assert.tables assert.tables.min assert.tables.max assert.tables.equals
  assert.rows assert.rows.table assert.rows.database assert.rows.min assert.rows.max assert.rows.equals
  assert.sql assert.sql.query assert.sql.database assert.sql.equals assert.sql.min assert.sql.max
  assert.newestRow assert.newestRow.table assert.newestRow.column assert.newestRow.database
  assert.newestRow.maxAge
  assert.backupAge assert.backupAge.max
  assert.restoreTime assert.restoreTime.max
  assert.shrinkage assert.shrinkage.max
  assert.files assert.files.min assert.files.max assert.files.equals
  assert.size assert.size.path assert.size.min assert.size.max
  assert.exists assert.exists.path
  assert.checksum assert.checksum.path assert.checksum.sha256
  image
  resources resources.cpu resources.memory resources.scratch
  workers attempts backoff startTimeout queueTimeout notify
`;

export const baseTerms = new Set(terms.trim().split(/\s+/));
