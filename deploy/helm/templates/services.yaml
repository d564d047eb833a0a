{{- range $name, $service := include "sessionlens.services" . | fromYaml }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "sessionlens.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if eq $name "monitor" }}
  {{- /* A browser's uploads and media must reach the pod that holds its WebSocket. */}}
  sessionAffinity: ClientIP
  {{- end }}
  selector:
    {{- include "sessionlens.selector" (list $ $name) | nindent 4 }}
  ports:
    {{- range $port, $number := $service.ports }}
    - {name: {{ $port }}, port: {{ $number }}}
    {{- end }}
{{- end }}
