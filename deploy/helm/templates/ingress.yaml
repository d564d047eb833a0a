{{- with .Values.ingress }}
{{- if .enabled }}
{{- $hosts := dict "monitor" (required "set ingress.monitorHost" .monitorHost) }}
{{- with .gatewayHost }}{{ $_ := set $hosts "gateway" . }}{{ end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "sessionlens.metadata" (list $ "web") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: {{ values $hosts | sortAlpha | toJson }}
      secretName: {{ required "set ingress.tlsSecret: sessions never travel unencrypted" .tlsSecret | quote }}
  rules:
    {{- range $name, $host := $hosts }}
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "sessionlens.name" (list $ $name) }}
                port: {name: http}
    {{- end }}
{{- end }}
{{- end }}
