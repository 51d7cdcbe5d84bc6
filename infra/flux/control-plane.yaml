apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: restoreproof
  namespace: restoreproof
spec:
  chart:
    spec:
      chart: infra/helm/restoreproof
      sourceRef: { kind: GitRepository, name: restoreproof }
      reconcileStrategy: Revision
  interval: 10m
  # Covers a slow start (225 s) and the reconcile Job's wait (300 s).
  timeout: 10m
  # Retry in place. A rollback or a reinstall would replace the FATAL line before anyone has read it.
  install:
    strategy: { name: RetryOnFailure, retryInterval: 5m }
  upgrade:
    strategy: { name: RetryOnFailure, retryInterval: 5m }
  values:
    image: { repository: restoreproof }
    reconcile: { prune: true }
    channelSecrets: [oncall]
    channels:
      - name: oncall
        type: webhook
        url: { file: /etc/restoreproof/secrets/oncall/url }
    plans:
      - name: orders
        source: { type: s3, url: "s3://backups/orders/*.dump.gz", secret: orders-s3 }
        engine: postgres
        engineVersion: "17"
        schedule: "0 5 * * *"
        assert:
          - rows: { table: orders, min: 20000 }
        notify: [oncall]
