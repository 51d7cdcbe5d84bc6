image:
  # Built from infra/images/Dockerfile, and pushed to a registry of yours.
  repository: restoreproof
  # The chart's appVersion by default. A digest takes the tag's place.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# These three are written as in a configuration file, and applied by the reconcile Job.
project: default
plans: []
channels: []

reconcile:
  enabled: true
  # Removes plans and channels that this release made and no longer lists.
  prune: false
  # Takes over listed plans and channels that someone else made.
  adopt: false
  # How long to wait for the server. Give Helm a --timeout of at least this plus 300 s.
  waitSeconds: 300
  resources:
    requests: { cpu: 50m, memory: 192Mi }
    limits: { memory: 512Mi }

adminToken:
  # A Secret with the key `token`. Without one, the chart makes a token and keeps it across upgrades.
  existingSecret: ""

# Secrets that this project's channels may read, as { file: /etc/restoreproof/secrets/NAME/KEY }.
# To give some to other projects, set RESTOREPROOF_CHANNEL_FILES in reporter.env.
channelSecrets: []

redis:
  # A Secret with the key `url`, for a Redis of yours. The chart then runs none.
  existingSecret: ""
  image: redis:8
  storage: 2Gi
  storageClass: ""
  service: { type: ClusterIP, clusterIP: "", annotations: {} }
  resources:
    requests: { cpu: 50m, memory: 128Mi }
    limits: { memory: 1Gi }

workerRedis:
  # A Secret with the key `url`, for a second Redis that holds only the workers' queues.
  existingSecret: ""
  # The address by which workers reach their Redis, with no password, where it differs from the scheduler's.
  publicUrl: ""

# A Secret with the key `ca.crt`, for URLs that end in ?ca=/etc/restoreproof/redis-ca/ca.crt.
redisCaSecret: ""

scheduler:
  replicas: 1
  service: { type: ClusterIP, clusterIP: "", annotations: {} }
  # More variables, such as RESTOREPROOF_RETENTION, written as in a Pod.
  env: []
  resources:
    requests: { cpu: 100m, memory: 192Mi }
    limits: { memory: 1Gi }

reporter:
  replicas: 1
  # A Secret with an Ed25519 private key as `key.pem`. Without one, a key is made and kept in Redis.
  signingKeySecret: ""
  # More variables. RESTOREPROOF_PUBLIC_URL, the console's address, puts links into messages.
  env: []
  resources:
    requests: { cpu: 50m, memory: 128Mi }
    limits: { memory: 512Mi }

logLevel: info

# For every Pod of this chart.
pod:
  # `platform` leaves the choice to one such as OpenShift.
  userId: 10001
  labels: {}
  annotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  hostAliases: []
  priorityClassName: ""
