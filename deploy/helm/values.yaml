# docs/deployment.md explains these, and examples/ holds whole files to start from.

image:
  # Images are PREFIX/server, /asr, /monitor, /trainer and /triton, as `make images` names them.
  prefix: sessionlens
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

database:
  # A Secret whose key `url` is postgresql://user:password@host/database?sslmode=require
  existingSecret: ""
  # For sslmode=verify-full: a Secret whose key `ca.crt` is the server's authority.
  caSecret: ""

kafka:
  brokers: [] # host:port
  tls: false
  caSecret: "" # a Secret whose key `ca.crt` is a private authority
  sasl: "" # PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512
  existingSecret: "" # with the keys `username` and `password`
  partitions: 6
  replication: 1

# One Postgres and one Kafka inside the release, with no replica and no backup.
trial:
  enabled: false
  postgresImage: postgres:17.7-bookworm
  kafkaImage: apache/kafka:4.1.1
  storage: 20Gi

# Any SESSIONLENS_* variable that is not a secret, such as SESSIONLENS_TEXT_DAYS: 365
settings: {}

notifications:
  # A Secret with SESSIONLENS_SMTP_URL, SESSIONLENS_WEBHOOK_URL or both. Only the gateway gets it.
  existingSecret: ""

bundles:
  # A claim that holds a folder for each bundle, and that every node can mount.
  existingClaim: ""
  # The folder that new sessions use. Empty is the image's starter bundle.
  current: ""

ledger:
  # The gateway's ledger of erased ids. Without a claim, it lasts only while a gateway pod does.
  existingClaim: ""

services:
  gateway:
    enabled: true
    replicas: 2
    resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 2Gi}}
  multi-tagger:
    enabled: true
    replicas: 2
    resources: {requests: {cpu: 250m, memory: 384Mi}, limits: {memory: 1Gi}}
    autoscaling: {maxReplicas: 6, threshold: 100}
  alliance-scorer:
    enabled: true
    replicas: 1
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    autoscaling: {maxReplicas: 3, threshold: 100}
  topic-labeler:
    enabled: true
    replicas: 1
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    autoscaling: {maxReplicas: 3, threshold: 100}
  policy-recommender:
    enabled: true
    replicas: 1
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    autoscaling: {maxReplicas: 3, threshold: 100}
  asr-diarize:
    enabled: true
    replicas: 1
    resources: {requests: {cpu: "1", memory: 1536Mi}, limits: {memory: 3Gi}}
    autoscaling: {maxReplicas: 4, threshold: 1800} # seconds of audio for each replica
  monitor:
    enabled: true
    replicas: 1
    # It holds an upload, of up to 1 GB, in memory.
    resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 4Gi}}
  triton:
    enabled: true # without it, multi-tagger runs the networks itself
    replicas: 1
    resources: {requests: {cpu: "1", memory: 512Mi}, limits: {memory: 4Gi}}

gpu:
  enabled: false
  tritonImage: nvcr.io/nvidia/tritonserver:25.10-py3

trainer:
  # Arguments of `sessionlens`. While there are any, the release holds a Job that runs them.
  args: [] # [train, all, /corpus, --out, /bundles/2027-03]
  corpusClaim: ""
  resources: {requests: {cpu: "2", memory: 4Gi}, limits: {memory: 12Gi}}

ingress:
  enabled: false
  className: ""
  monitorHost: ""
  gatewayHost: "" # empty keeps the API inside the cluster
  tlsSecret: ""
  # For another controller, set the like: large uploads, long WebSockets, sticky sessions.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 2100m
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "7200"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "7200"
    nginx.ingress.kubernetes.io/affinity: cookie
    nginx.ingress.kubernetes.io/enable-access-log: "false" # paths hold ids

networkPolicy:
  enabled: true
  ingressNamespace: ingress-nginx
  monitoringNamespace: monitoring
  # Egress rules. Add `to` to narrow one to your servers' addresses.
  stores: # Postgres and Kafka
    - ports: [{port: 5432}, {port: 9092}, {port: 9093}]
  notifications: [] # the gateway's mail server and webhook
  trainer: # the pretrained encoders' download
    - ports: [{port: 443}]

# ServiceMonitors and alert rules for the Prometheus Operator, and the dashboard for Grafana.
monitoring:
  enabled: false
  labels: {} # whatever your Prometheus selects by

# Needs KEDA, and `monitoring`.
autoscaling:
  enabled: false
  prometheusUrl: ""

nodeSelector: {}
tolerations: []
