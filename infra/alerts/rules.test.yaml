# For `promtool test rules`. Each case has a series that must raise the alert and one that must not.
rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: a bad plan raises one alert, however many schedulers report it
    interval: 1m
    input_series:
      - {
          series: 'restoreproof_plan_health{instance="a",project="shop",plan="orders",health="failing"}',
          values: 1+0x5 stale,
        }
      - {
          series: 'restoreproof_plan_health{instance="b",project="shop",plan="orders",health="failing"}',
          values: 1+0x5 stale,
        }
      - { series: 'restoreproof_plan_health{project="shop",plan="users",health="stale"}', values: 1+0x10 }
      - { series: 'restoreproof_plan_health{project="shop",plan="files",health="proven"}', values: 1+0x10 }
      - { series: 'restoreproof_plan_health{project="shop",plan="new",health="unproven"}', values: 1+0x10 }
    alert_rule_test:
      - alertname: RestoreproofPlanFailing
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, project: shop, plan: orders }
            exp_annotations:
              summary: The latest backup of plan orders did not pass
              remedy: restoreproof plans show orders --project shop
      - { alertname: RestoreproofPlanFailing, eval_time: 7m, exp_alerts: [] }
      - alertname: RestoreproofPlanStale
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, project: shop, plan: users }
            exp_annotations:
              summary: Plan users has no recent backup that passed
              remedy: restoreproof plans show users --project shop

  - name: a worker may restart or drain
    interval: 1m
    input_series:
      - { series: 'restoreproof_worker_state{project="shop",worker="fra",state="offline"}', values: 1+0x20 }
      - { series: 'restoreproof_worker_state{project="shop",worker="ams",state="draining"}', values: 1+0x20 }
    alert_rule_test:
      - { alertname: RestoreproofWorkerUnavailable, eval_time: 10m, exp_alerts: [] }
      - alertname: RestoreproofWorkerUnavailable
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, project: shop, worker: fra }
            exp_annotations:
              summary: Worker fra takes no checks
              remedy: restoreproof workers --project shop

  - name: a check may wait for an hour
    interval: 1m
    input_series:
      - { series: 'restoreproof_oldest_queued_check_seconds{project="shop"}', values: 0+60x70 }
    alert_rule_test:
      - { alertname: RestoreproofChecksWaiting, eval_time: 59m, exp_alerts: [] }
      - alertname: RestoreproofChecksWaiting
        eval_time: 67m
        exp_alerts:
          - exp_labels: { severity: warning, project: shop }
            exp_annotations:
              summary: A check has been queued for over an hour
              remedy: restoreproof checks list --status queued --project shop

  - name: a channel alerts while messages wait, and when one is given up
    interval: 1m
    input_series:
      - { series: 'restoreproof_channel_failing{project="shop",channel="oncall"}', values: 1+0x20 }
      - {
          series: 'restoreproof_deliveries{project="shop",channel="oncall",status="pending"}',
          values: 2+0x20,
        }
      - {
          series: 'restoreproof_deliveries{project="shop",channel="oncall",status="undelivered"}',
          values: 0+0x17 1+0x70,
        }
      - { series: 'restoreproof_channel_failing{project="shop",channel="tested"}', values: 1+0x20 }
      - {
          series: 'restoreproof_deliveries{project="shop",channel="tested",status="pending"}',
          values: 0+0x20,
        }
      - {
          series: 'restoreproof_deliveries{project="shop",channel="tested",status="undelivered"}',
          values: 1+0x20,
        }
    alert_rule_test:
      - alertname: RestoreproofChannelFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, project: shop, channel: oncall }
            exp_annotations:
              summary: Messages are not reaching channel oncall
              remedy: restoreproof channels --project shop
      - alertname: RestoreproofMessageUndelivered
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, project: shop, channel: oncall }
            exp_annotations:
              summary: A message to channel oncall was given up
              remedy: restoreproof channels deliveries --status undelivered --project shop
      - { alertname: RestoreproofMessageUndelivered, eval_time: 85m, exp_alerts: [] }

  - name: the archive may lag, but not for half an hour
    interval: 1m
    input_series:
      - { series: 'restoreproof_envelopes_unarchived{project="shop"}', values: 1+0x35 }
      - { series: 'restoreproof_envelopes_unarchived{project="bank"}', values: 1+0x20 0 1+0x15 }
    alert_rule_test:
      - alertname: RestoreproofArchiveFailing
        eval_time: 31m
        exp_alerts:
          - exp_labels: { severity: warning, project: shop }
            exp_annotations:
              summary: Signed evidence is not reaching the archive
              remedy: The reporter's log has the cause.

  - name: first the reporter stops, and then the scheduler
    interval: 1m
    input_series:
      - { series: restoreproof_events_waiting, values: 0+0x4 1+1x14 stale }
    alert_rule_test:
      - { alertname: RestoreproofReporterDown, eval_time: 12m, exp_alerts: [] }
      - alertname: RestoreproofReporterDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Events are waiting, and no reporter takes them
              remedy: See that a reporter runs, and that it reaches Redis.
      - { alertname: RestoreproofSchedulerDown, eval_time: 25m, exp_alerts: [] }
      - alertname: RestoreproofSchedulerDown
        eval_time: 31m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No scheduler reports, so no backup is being checked
              remedy: See that a scheduler runs, and that it reaches Redis.

  - name: a recovery point or time that nears its limit warns
    interval: 1m
    input_series:
      - { series: 'restoreproof_plan_recovery_point_seconds{project="shop",plan="orders"}', values: 855+0x5 }
      - {
          series: 'restoreproof_plan_recovery_point_limit_seconds{project="shop",plan="orders"}',
          values: 900+0x5,
        }
      - { series: 'restoreproof_plan_recovery_point_seconds{project="shop",plan="users"}', values: 60+0x5 }
      - {
          series: 'restoreproof_plan_recovery_point_limit_seconds{project="shop",plan="users"}',
          values: 900+0x5,
        }
      - { series: 'restoreproof_plan_restore_seconds{project="shop",plan="orders"}', values: 60+0x5 }
      - { series: 'restoreproof_plan_restore_limit_seconds{project="shop",plan="orders"}', values: 600+0x5 }
      - { series: 'restoreproof_plan_restore_seconds{project="shop",plan="users"}', values: 570+0x5 }
      - { series: 'restoreproof_plan_restore_limit_seconds{project="shop",plan="users"}', values: 600+0x5 }
    alert_rule_test:
      - alertname: RestoreproofRecoveryPointNearLimit
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, project: shop, plan: orders }
            exp_annotations:
              summary: The recovery point of plan orders is at 95% of its limit
              remedy: restoreproof plans show orders --project shop
      - alertname: RestoreproofRecoveryTimeNearLimit
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, project: shop, plan: users }
            exp_annotations:
              summary: The recovery time of plan users is at 95% of its limit
              remedy: restoreproof plans show users --project shop
