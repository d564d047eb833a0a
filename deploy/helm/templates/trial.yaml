{{- if .Values.trial.enabled }}
{{- $postgres := include "sessionlens.name" (list . "postgres") }}
{{- $password := dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace $postgres) | b64dec | default (randAlphaNum 32) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "sessionlens.metadata" (list . "postgres") | nindent 2 }}
  annotations:
    {{- /* The database's volume outlives the release, so its password must. */}}
    helm.sh/resource-policy: keep
data:
  password: {{ b64enc $password }}
  url: {{ printf "postgresql://sessionlens:%s@%s:5432/sessionlens" $password $postgres | b64enc }}

{{- range $name, $port := dict "postgres" 5432 "kafka" 9092 }}
{{- $this := list $ $name }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "sessionlens.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "sessionlens.selector" $this | nindent 4 }}
  ports: [{name: {{ $name }}, port: {{ $port }}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "sessionlens.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "sessionlens.name" $this }}
  selector:
    matchLabels:
      {{- include "sessionlens.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "sessionlens.selector" $this | nindent 8 }}
    spec:
      {{- /* Each image's own user. */}}
      {{- include "sessionlens.pod" (list $ (ternary 999 1000 (eq $name "postgres"))) | nindent 6 }}
      containers:
        - name: {{ $name }}
          ports: [{name: {{ $name }}, containerPort: {{ $port }}}]
          resources: {requests: {cpu: 250m, memory: 768Mi}, limits: {memory: 2Gi}}
          {{- /* Both write outside their volume as they start, so the root is not read-only. */}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          readinessProbe:
            tcpSocket: {port: {{ $name }}}
          volumeMounts: [{name: data, mountPath: /data}]
          {{- if eq $name "postgres" }}
          image: {{ $.Values.trial.postgresImage }}
          args: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
          env:
            - {name: PGDATA, value: /data/postgres}
            - {name: POSTGRES_USER, value: sessionlens}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ $postgres }}, key: password}
          {{- else }}
          image: {{ $.Values.trial.kafkaImage }}
          env:
            - {name: KAFKA_NODE_ID, value: "1"}
            - {name: KAFKA_PROCESS_ROLES, value: "broker,controller"}
            - {name: KAFKA_LISTENERS, value: "PLAINTEXT://:9092,CONTROLLER://localhost:9093"}
            - name: KAFKA_ADVERTISED_LISTENERS
              value: PLAINTEXT://{{ include "sessionlens.name" $this }}:9092
            - name: KAFKA_LISTENER_SECURITY_PROTOCOL_MAP
              value: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
            - {name: KAFKA_CONTROLLER_LISTENER_NAMES, value: CONTROLLER}
            - {name: KAFKA_CONTROLLER_QUORUM_VOTERS, value: "1@localhost:9093"}
            - {name: KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR, value: "1"}
            - {name: KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS, value: "0"}
            - {name: KAFKA_AUTO_CREATE_TOPICS_ENABLE, value: "false"}
            - {name: KAFKA_LOG_DIRS, value: /data/kafka}
            - {name: KAFKA_HEAP_OPTS, value: -Xmx512m}
          {{- end }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ $.Values.trial.storage }}}}
{{- end }}
{{- end }}
