image:
  # The control plane's image. Jobs fetch backups with it too.
  repository: restoreproof
  # The chart's appVersion by default. A digest takes the tag's place.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
# Secrets of these names are needed both here and in the job namespace.
imagePullSecrets: []

# The file that `restoreproof workers add` writes. Give it in one of two ways.
identity:
  # --set-file identity.content=FILE
  content: ""
  # A Secret that holds it under the key `identity`.
  existingSecret: ""

# A Secret with the key `ca.crt`, for an identity whose URL ends in ?ca=/etc/restoreproof/redis-ca/ca.crt.
redisCaSecret: ""

# How many checks may run at once.
capacity: 2

jobNamespace:
  # By default, the executor's name followed by -jobs. Keep it for one worker's Jobs alone.
  name: ""
  # Uninstalling keeps it, since it holds your Secrets and volumes.
  create: true

# The `kubernetes` section of the worker's configuration: what plans may ask for, and what a Job gets. For example:
#   allowedImages: ["postgis/postgis:*"]
#   volumes: { backups: { claim: backups } }
#   egress: { peers: [{ cidr: 10.20.0.0/16 }] }
kubernetes: {}

resources:
  requests: { cpu: 50m, memory: 192Mi }
  limits: { memory: 512Mi }

logLevel: info

# For the executor's Pod. Those of the Jobs are set under `kubernetes`.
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
