{{- if .Values.monitoring.enabled }}
{{- range $name, $_ := omit (include "sessionlens.services" . | fromYaml) "monitor" "triton" }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "sessionlens.metadata" (list $ $name) | nindent 2 }}
    {{- with $.Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "sessionlens.selector" (list $ $name) | nindent 6 }}
  endpoints:
    - port: metrics
      interval: 15s
      {{- /* Or the operator's label `service` would replace ours. */}}
      honorLabels: true
      relabelings:
        - {action: replace, targetLabel: job, replacement: sessionlens-{{ $name }}}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "sessionlens.metadata" (list . "alerts") | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "files/alerts.yml" | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "sessionlens.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  sessionlens.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
