{{- if (.Values.ingress).enabled }}
{{- $name := include "restoreproof.name" . }}
{{- $url := required "An Ingress takes its host and path from publicUrl. Set that, such as https://restoreproof.example.com." .Values.publicUrl | urlParse }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "restoreproof.metadata" (list $ "scheduler" $name) | nindent 2 }}
  annotations: {{- .Values.ingress.annotations | default dict | toYaml | nindent 4 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls: [{ hosts: [{{ quote $url.hostname }}], secretName: {{ quote . }} }]
  {{- end }}
  rules:
    - host: {{ quote $url.hostname }}
      http:
        paths:
          - path: {{ trimSuffix "/" $url.path | default "/" | quote }}
            pathType: Prefix
            backend:
              service: { name: {{ $name }}, port: { name: http } }
{{- end }}
