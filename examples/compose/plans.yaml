version: 1
plans:
  - name: shop
    source: { type: file, path: /backups/shop.sql }
    # The example never gets a newer backup.
    staleAfter: never
    assert:
      - rows: { table: orders, min: 5 }
      - sql: { query: "select count(*) from orders where total < 0", equals: 0 }
    notify: [mail]
channels:
  - name: mail
    type: email
    url: smtp://mail:1025
    from: restoreproof@example.com
    to: oncall@example.com
    events: [check.finished, plan.failing, plan.stale, plan.recovered]
