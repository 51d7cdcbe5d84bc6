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
    # In another cluster, the control plane's publicUrl.
    url: http://restoreproof.restoreproof.svc:7420
    # Made once, from the token that `restoreproof workers add` prints. The executor waits for it.
    tokenSecret: worker-token
    jobNamespace: { name: restoreproof-jobs }
