# The clinic's own Postgres and Kafka, over TLS, with an Ingress and the Prometheus Operator.
image:
  prefix: registry.clinic.example/sessionlens
database:
  existingSecret: sessionlens-database
  caSecret: clinic-authority
kafka:
  brokers: ["kafka-0.clinic.example:9093", "kafka-1.clinic.example:9093"]
  tls: true
  caSecret: clinic-authority
  sasl: SCRAM-SHA-512
  existingSecret: sessionlens-kafka
  replication: 2
settings:
  SESSIONLENS_MAIL_FROM: sessionlens@clinic.example
  SESSIONLENS_AUDIO_DAYS: 30
notifications:
  existingSecret: sessionlens-notifications
ledger:
  existingClaim: sessionlens-ledger
ingress:
  enabled: true
  className: nginx
  monitorHost: sessionlens.clinic.example
  gatewayHost: sessionlens-api.clinic.example
  tlsSecret: sessionlens-tls
networkPolicy:
  notifications:
    - to: [{ipBlock: {cidr: 192.0.2.25/32}}]
      ports: [{port: 587}]
monitoring:
  enabled: true
