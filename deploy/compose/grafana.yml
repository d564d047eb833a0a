# Grafana on loopback, without the TLS proxy. Add this file to COMPOSE_FILE in .env.
services:
  grafana:
    networks: [metrics, edge]
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
