apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: restoreproof-worker
  namespace: restoreproof
spec:
  dependsOn: [{ name: restoreproof }]
  chart:
    spec:
      chart: infra/helm/restoreproof-worker
      sourceRef: { kind: GitRepository, name: restoreproof }
      reconcileStrategy: Revision
  interval: 10m
  timeout: 10m
  # Retry in place. Flux's default remedy for an install is to uninstall, which stops running checks.
  install:
    strategy: { name: RetryOnFailure, retryInterval: 5m }
  upgrade:
    strategy: { name: RetryOnFailure, retryInterval: 5m }
  values:
    image: { repository: restoreproof }
    # Made once, from the file that `restoreproof workers add` writes. The executor waits for it.
    identity: { existingSecret: worker-identity }
    jobNamespace: { name: restoreproof-jobs }
