{{/* Settings sit in each pod and not in a ConfigMap, so that a change rolls the pods. */}}

{{- define "sessionlens.env" -}}
{{- range $name, $value := . }}
- name: {{ $name }}
  {{- /* As JSON, or a large number would be written 1e+06. */}}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- end }}

{{- define "sessionlens.siteEnv" -}}
{{- $derived := dict "SESSIONLENS_HOST" "0.0.0.0" -}}
{{- if .Values.ingress.enabled }}
{{- $_ := set $derived "SESSIONLENS_MONITOR_URL" (print "https://" .Values.ingress.monitorHost) }}
{{- end }}
{{- include "sessionlens.env" (mergeOverwrite $derived .Values.settings) }}
{{- end }}

{{- define "sessionlens.bundleEnv" -}}
{{- if .Values.bundles.existingClaim }}
- {name: SESSIONLENS_OTHER_MODELS, value: /bundles}
{{- end }}
{{- with .Values.bundles.current }}
- {name: SESSIONLENS_MODELS, value: {{ print "/bundles/" . | quote }}}
{{- end }}
{{- end }}

{{- define "sessionlens.storeEnv" -}}
{{- $kafka := .Values.kafka -}}
{{- $database := .Values.database.existingSecret -}}
{{- $brokers := join "," $kafka.brokers -}}
{{- if .Values.trial.enabled }}
{{- $database = include "sessionlens.name" (list . "postgres") }}
{{- $brokers = print (include "sessionlens.name" (list . "kafka")) ":9092" }}
{{- end }}
- name: SESSIONLENS_DATABASE_URL
  valueFrom:
    secretKeyRef:
      name: {{ required "set database.existingSecret, or trial.enabled" $database | quote }}
      key: url
{{- if .Values.database.caSecret }}
- {name: PGSSLROOTCERT, value: /etc/database/ca.crt}
{{- end }}
- name: SESSIONLENS_KAFKA
  value: {{ required "set kafka.brokers, or trial.enabled" $brokers | quote }}
- {name: SESSIONLENS_KAFKA_PARTITIONS, value: {{ $kafka.partitions | quote }}}
- {name: SESSIONLENS_KAFKA_REPLICATION, value: {{ $kafka.replication | quote }}}
- {name: SESSIONLENS_KAFKA_TLS, value: {{ $kafka.tls | quote }}}
{{- if $kafka.caSecret }}
- {name: SESSIONLENS_KAFKA_CA_FILE, value: /etc/kafka/ca.crt}
{{- end }}
{{- if $kafka.sasl }}
- {name: SESSIONLENS_KAFKA_SASL, value: {{ $kafka.sasl }}}
{{- range list "username" "password" }}
- name: SESSIONLENS_KAFKA_{{ upper . }}
  valueFrom:
    secretKeyRef:
      name: {{ required "kafka.sasl needs kafka.existingSecret" $kafka.existingSecret | quote }}
      key: {{ . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "sessionlens.storeMounts" -}}
{{- range $store := list "database" "kafka" }}
{{- if (get $.Values $store).caSecret }}
- {name: {{ $store }}-ca, mountPath: /etc/{{ $store }}, readOnly: true}
{{- end }}
{{- end }}
{{- end }}

{{- define "sessionlens.storeVolumes" -}}
{{- range $store := list "database" "kafka" }}
{{- with (get $.Values $store).caSecret }}
- name: {{ $store }}-ca
  secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
{{- end }}
{{- end }}
{{- end }}
