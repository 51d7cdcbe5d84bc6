image:
  # The control plane's image. Jobs fetch backups with it too.
  repository: restoreproof
  # The chart's appVersion by default. A digest takes the tag's place.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
# Secrets of these names are needed both here and in the job namespace.
imagePullSecrets: []

# For every object of this chart.
commonLabels: {}

# The scheduler's address, and the token that `restoreproof workers add` prints.
url: ""
token: ""
# In place of `token`, a Secret that holds it under the key `token`.
tokenSecret: ""

# A Secret with the key `ca.crt`: a private authority that signed the scheduler's certificate.
caSecret: ""

# To connect to Redis instead, the file that `restoreproof workers add` writes. It takes the place of a token.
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

# More variables, such as HTTPS_PROXY, and more volumes. All four are written as in a Pod.
env: []
envFrom: []
extraVolumes: []
extraVolumeMounts: []

# Closes the executor's Pod to incoming connections, of which it needs none.
networkPolicy:
  enabled: false
  # If set, all that it may reach, written as in a NetworkPolicy. Include DNS, the API server and the scheduler.
  egress: []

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
  # A constraint with no labelSelector spreads each component's own Pods.
  topologySpreadConstraints: []
  # The chart's Jobs stay out of a service mesh. `native` gives them a sidecar that ends with them, for strict mTLS.
  jobSidecar: none
