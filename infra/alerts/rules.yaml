# Prometheus rules for Restoreproof. Every scheduler reports the same state, hence the `max by`.
groups:
  - name: restoreproof
    rules:
      - alert: RestoreproofPlanFailing
        expr: max by (project, plan) (restoreproof_plan_health{health="failing"}) == 1
        labels: { severity: critical }
        annotations:
          summary: "The latest backup of plan {{ $labels.plan }} did not pass"
          remedy: "restoreproof plans show {{ $labels.plan }} --project {{ $labels.project }}"

      - alert: RestoreproofPlanStale
        expr: max by (project, plan) (restoreproof_plan_health{health="stale"}) == 1
        labels: { severity: critical }
        annotations:
          summary: "Plan {{ $labels.plan }} has no recent backup that passed"
          remedy: "restoreproof plans show {{ $labels.plan }} --project {{ $labels.project }}"

      # Past a limit, the plan is failing.
      - alert: RestoreproofRecoveryPointNearLimit
        expr: max by (project, plan) (restoreproof_plan_recovery_point_seconds / restoreproof_plan_recovery_point_limit_seconds) > 0.9
        labels: { severity: warning }
        annotations:
          summary: "The recovery point of plan {{ $labels.plan }} is at {{ $value | humanizePercentage }} of its limit"
          remedy: "restoreproof plans show {{ $labels.plan }} --project {{ $labels.project }}"

      - alert: RestoreproofRecoveryTimeNearLimit
        expr: max by (project, plan) (restoreproof_plan_restore_seconds / restoreproof_plan_restore_limit_seconds) > 0.9
        labels: { severity: warning }
        annotations:
          summary: "The recovery time of plan {{ $labels.plan }} is at {{ $value | humanizePercentage }} of its limit"
          remedy: "restoreproof plans show {{ $labels.plan }} --project {{ $labels.project }}"

      - alert: RestoreproofWorkerUnavailable
        expr: max by (project, worker) (restoreproof_worker_state{state=~"offline|blocked|resyncing"}) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Worker {{ $labels.worker }} takes no checks"
          remedy: "restoreproof workers --project {{ $labels.project }}"

      - alert: RestoreproofChecksWaiting
        expr: max by (project) (restoreproof_oldest_queued_check_seconds) > 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A check has been queued for over an hour"
          remedy: "restoreproof checks list --status queued --project {{ $labels.project }}"

      # A failed test leaves nothing pending, and raises no alert.
      - alert: RestoreproofChannelFailing
        expr: |
          max by (project, channel) (restoreproof_channel_failing) == 1
          and max by (project, channel) (restoreproof_deliveries{status="pending"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Messages are not reaching channel {{ $labels.channel }}"
          remedy: "restoreproof channels --project {{ $labels.project }}"

      - alert: RestoreproofMessageUndelivered
        expr: max by (project, channel) (delta(restoreproof_deliveries{status="undelivered"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "A message to channel {{ $labels.channel }} was given up"
          remedy: "restoreproof channels deliveries --status undelivered --project {{ $labels.project }}"

      - alert: RestoreproofArchiveFailing
        expr: max by (project) (restoreproof_envelopes_unarchived) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Signed evidence is not reaching the archive"
          remedy: "The reporter's log has the cause."

      - alert: RestoreproofReporterDown
        expr: min(restoreproof_events_waiting) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "Events are waiting, and no reporter takes them"
          remedy: "See that a reporter runs, and that it reaches Redis."

      # Without Redis, a scheduler answers a scrape with 503.
      - alert: RestoreproofSchedulerDown
        expr: absent(restoreproof_events_waiting)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "No scheduler reports, so no backup is being checked"
          remedy: "See that a scheduler runs, and that it reaches Redis."
