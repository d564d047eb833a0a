# Everything in one release, Postgres and Kafka included. Reach it with `kubectl port-forward`.
trial:
  enabled: true
services:
  gateway: {replicas: 1}
  multi-tagger: {replicas: 1}
