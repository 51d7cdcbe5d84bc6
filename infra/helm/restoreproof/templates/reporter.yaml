{{- $component := list $ "reporter" }}
{{- $ownVariables := list }}
{{- range .Values.reporter.env }}{{ $ownVariables = append $ownVariables .name }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "restoreproof.name" . }}-reporter
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "restoreproof.labels" $component | nindent 4 }}
spec:
  replicas: {{ .Values.reporter.replicas }}
  selector:
    matchLabels: {{- include "restoreproof.selector" $component | nindent 6 }}
  template:
    metadata: {{- include "restoreproof.podMetadata" $component | nindent 6 }}
    spec:
      {{- include "restoreproof.podSpec" . | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: reporter
          image: {{ include "restoreproof.image" . | quote }}
          args: [reporter, --host, 0.0.0.0, --port, "7421"]
          ports: [{ name: http, containerPort: 7421 }]
          env:
            {{- include "restoreproof.serviceEnv" . | nindent 12 }}
            {{- if not (has "RESTOREPROOF_CHANNEL_FILES" $ownVariables) }}
            - name: RESTOREPROOF_CHANNEL_FILES
              value: {{ printf "%s=/etc/restoreproof/secrets" .Values.project | quote }}
            {{- end }}
            {{- if .Values.reporter.signingKeySecret }}
            - name: RESTOREPROOF_SIGNING_KEY_FILE
              value: /etc/restoreproof/signing/key.pem
            {{- end }}
            {{- with .Values.reporter.env }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- include "restoreproof.container" . | nindent 10 }}
          {{- include "restoreproof.httpProbes" . | nindent 10 }}
          resources: {{- toYaml .Values.reporter.resources | nindent 12 }}
          volumeMounts:
            {{- include "restoreproof.serviceMounts" . | nindent 12 }}
            {{- if .Values.reporter.signingKeySecret }}
            - { name: signing, mountPath: /etc/restoreproof/signing, readOnly: true }
            {{- end }}
            {{- range $index, $secret := .Values.channelSecrets }}
            - { name: secret-{{ $index }}, mountPath: /etc/restoreproof/secrets/{{ $secret }}, readOnly: true }
            {{- end }}
      volumes:
        {{- include "restoreproof.serviceVolumes" . | nindent 8 }}
        {{- with .Values.reporter.signingKeySecret }}
        - { name: signing, secret: { secretName: {{ quote . }} } }
        {{- end }}
        {{- range $index, $secret := .Values.channelSecrets }}
        # Optional, so that one missing Secret does not silence every channel.
        - { name: secret-{{ $index }}, secret: { secretName: {{ quote $secret }}, optional: true } }
        {{- end }}
