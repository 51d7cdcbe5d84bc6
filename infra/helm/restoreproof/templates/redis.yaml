{{- if not .Values.redis.existingSecret }}
{{- $name := printf "%s-redis" (include "restoreproof.name" .) }}
{{- $component := list $ "redis" }}
{{- $password := include "restoreproof.keptSecret" (list $ $name "password") }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "restoreproof.labels" $component | nindent 4 }}
data:
  password: {{ b64enc $password }}
  url: {{ printf "redis://:%s@%s.%s.svc:6379" (urlquery $password) $name .Release.Namespace | b64enc }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "restoreproof.labels" $component | nindent 4 }}
  annotations: {{- toYaml .Values.redis.service.annotations | nindent 4 }}
spec:
  {{- include "restoreproof.serviceSpec" .Values.redis.service | nindent 2 }}
  selector: {{- include "restoreproof.selector" $component | nindent 4 }}
  ports: [{ name: redis, port: 6379, targetPort: redis }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "restoreproof.labels" $component | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: 1
  selector:
    matchLabels: {{- include "restoreproof.selector" $component | nindent 6 }}
  template:
    metadata: {{- include "restoreproof.podMetadata" $component | nindent 6 }}
    spec:
      {{- include "restoreproof.podSpec" . | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          command: [sh, -c, {{ .Files.Get "files/run-redis.sh" | quote }}, run-redis]
          # Every write is on disk before it is acknowledged, and nothing is ever evicted.
          args: [--dir, /data, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
          ports: [{ name: redis, containerPort: 6379 }]
          env:
            - { name: PASSWORD_FILE, value: /etc/restoreproof/password }
          {{- include "restoreproof.container" . | nindent 10 }}
          {{- /* The port is open while a large file loads, and PONG comes only afterwards. */}}
          {{- $alive := dict "tcpSocket" (dict "port" "redis") }}
          {{- $ready := dict "exec" (dict "command" (list "sh" "-c" "REDISCLI_AUTH=`cat $PASSWORD_FILE` redis-cli ping | grep -qx PONG")) }}
          {{- include "restoreproof.probes" (dict "alive" $alive "ready" $ready) | nindent 10 }}
          resources: {{- toYaml .Values.redis.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: password, mountPath: /etc/restoreproof, readOnly: true }
      volumes:
        - { name: password, secret: { secretName: {{ $name }} } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.redis.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ quote .Values.redis.storage }} }
{{- end }}
