# yaml-language-server: $schema=../../docs/reference/restoreproof.schema.json
version: 1
plans:
  - name: orders
    description: A good PostgreSQL dump, the newest of the nightly ones.
    source: { type: file, path: backups/orders-*.dump }
    schedule: "0 5 * * *"
    assert:
      - tables: { min: 2 }
      - rows: { table: orders, min: 20000 }
      - sql: { query: "select count(*) from orders where total < 0", equals: 0 }
      - backupAge: { max: 36h }
    notify: [demo]

  - name: billing
    description: A dump that was cut short when the disk filled up. psql loads it without a complaint.
    source: { type: file, path: backups/billing.sql.gz }
    schedule: "0 5 * * *"
    notify: [demo]

  - name: wiki
    description: A whole SQLite file, from a backup job that stopped nine days ago.
    source: { type: file, path: backups/wiki.db }
    schedule: "0 5 * * *"
    assert:
      - backupAge: { max: 36h }
    notify: [demo]

channels:
  - name: demo
    type: webhook
    url: { env: DEMO_WEBHOOK_URL }
    events: [check.finished, plan.failing, plan.stale, plan.recovered]
