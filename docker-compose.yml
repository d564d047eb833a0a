# A whole clinic on one machine. Start it with `make up`, and see docs/deployment.md.
name: sessionlens

x-daemon: &daemon
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local} # rotates, unlike the default

x-confined: &confined
  <<: *daemon
  read_only: true
  cap_drop: [ALL]
  tmpfs: [/tmp]

# Any other SESSIONLENS_* setting comes from .env.
x-settings: &settings
  SESSIONLENS_HOST: 0.0.0.0
  SESSIONLENS_PORT: 8000
  SESSIONLENS_METRICS_PORT: "" # each service's default
  SESSIONLENS_DATA: /data
  SESSIONLENS_DATABASE_URL: postgresql://sessionlens:${POSTGRES_PASSWORD:?run make up}@postgres:5432/sessionlens
  SESSIONLENS_KAFKA: kafka:9092
  SESSIONLENS_OTHER_MODELS: /bundles
  # .env also holds secrets that are not for every service.
  POSTGRES_PASSWORD: ""
  GRAFANA_PASSWORD: ""
  SESSIONLENS_SMTP_URL: ""
  SESSIONLENS_WEBHOOK_URL: ""

x-service: &service
  <<: *confined
  build: {context: ., target: server}
  env_file: [.env]
  environment: *settings
  volumes: ["./bundles:/bundles:ro"]
  networks: [stores, metrics]
  depends_on:
    migrate: {condition: service_completed_successfully}
  stop_grace_period: 45s

x-probe: &probe
  interval: 10s
  timeout: 5s
  retries: 6
  start_period: 2m

# Our images have no curl. This prints the answer, which says what a service is waiting for.
x-ask: &ask |
  import http.client, sys
  server = http.client.HTTPConnection(sys.argv[1])
  server.request("GET", sys.argv[2])
  answer = server.getresponse()
  print(answer.read().decode())
  sys.exit(answer.status != 200)

services:
  postgres:
    <<: *confined
    image: postgres:17.7-bookworm
    user: postgres
    environment:
      POSTGRES_USER: sessionlens
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make up}
    # A logged statement, or an error's detail, could quote speech.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    volumes: ["postgres:/var/lib/postgresql/data"]
    tmpfs: [/tmp, "/run/postgresql:mode=1777"]
    shm_size: 256m
    networks: [stores]
    healthcheck:
      <<: *probe
      # Over TCP, which stays closed until the first start's set-up is done.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sessionlens]

  kafka:
    <<: *daemon
    image: apache/kafka:4.1.1
    cap_drop: [ALL]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_HEAP_OPTS: -Xmx512m
    volumes: ["kafka:/var/lib/kafka/data"]
    networks: [stores]
    healthcheck:
      <<: *probe
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 30s # each check starts a JVM
      timeout: 20s

  migrate:
    <<: *service
    command: [migrate]
    restart: on-failure:5
    networks: [stores]
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}

  export-triton:
    <<: *confined
    build: {context: ., target: server}
    command: [export-triton, /repository, --backend, python]
    restart: "no"
    environment:
      SESSIONLENS_MODELS: ${SESSIONLENS_MODELS:-}
      SESSIONLENS_OTHER_MODELS: /bundles
    volumes: ["./bundles:/bundles:ro", "triton:/repository"]
    network_mode: none

  triton:
    <<: *confined
    build: {context: ., target: triton}
    command:
      - tritonserver
      - --model-repository=/repository
      - --model-control-mode=poll # loads a new bundle beside the old, with no restart
      - --repository-poll-secs=2
      - --http-address=127.0.0.1
      - --grpc-address=0.0.0.0
      - --allow-metrics=false
    environment:
      ORT_DISABLE_TELEMETRY: 1
      PYTHONDONTWRITEBYTECODE: 1
    volumes: ["triton:/repository:ro"]
    shm_size: 256m
    networks: [inference]
    depends_on:
      export-triton: {condition: service_completed_successfully}
    healthcheck:
      <<: *probe
      test: [CMD, python3, -c, *ask, "127.0.0.1:8000", /v2/health/ready]

  gateway:
    <<: *service
    command: [serve, gateway]
    environment:
      <<: *settings
      SESSIONLENS_MONITOR_PORT: ${MONITOR_PORT:-8501} # for the links in notices
      SESSIONLENS_SMTP_URL: ${SESSIONLENS_SMTP_URL:-}
      SESSIONLENS_WEBHOOK_URL: ${SESSIONLENS_WEBHOOK_URL:-}
    # The ledger of erased ids is kept apart from the database, so that it outlives a restore.
    volumes: ["./bundles:/bundles:ro", "ledger:/data"]
    networks: [stores, metrics, edge]
    ports: ["127.0.0.1:${GATEWAY_PORT:-8000}:8000"]
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, *ask, "127.0.0.1:9400", /health/ready]

  multi-tagger:
    <<: *service
    command: [serve, multi-tagger]
    environment:
      <<: *settings
      SESSIONLENS_TRITON: triton:8001
    networks: [stores, metrics, inference]
    depends_on:
      migrate: {condition: service_completed_successfully}
      triton: {condition: service_healthy}
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, *ask, "127.0.0.1:9401", /health/ready]

  alliance-scorer:
    <<: *service
    command: [serve, alliance-scorer]
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, *ask, "127.0.0.1:9402", /health/ready]

  topic-labeler:
    <<: *service
    command: [serve, topic-labeler]
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, *ask, "127.0.0.1:9403", /health/ready]

  policy-recommender:
    <<: *service
    command: [serve, policy-recommender]
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, *ask, "127.0.0.1:9404", /health/ready]

  asr-diarize:
    <<: *service
    build:
      context: .
      target: asr
      args: {WHISPER: "${SESSIONLENS_WHISPER:-small}"}
    command: [serve, asr-diarize]
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, *ask, "127.0.0.1:9405", /health/ready]

  monitor:
    <<: *confined
    build: {context: ., target: monitor}
    command: [serve, monitor]
    environment:
      SESSIONLENS_HOST: 0.0.0.0
      SESSIONLENS_URL: http://gateway:8000
      SESSIONLENS_MONITOR_URL: ${SESSIONLENS_MONITOR_URL:-}
      SESSIONLENS_LOG_LEVEL: ${SESSIONLENS_LOG_LEVEL:-}
      SESSIONLENS_SUGGESTIONS: ${SESSIONLENS_SUGGESTIONS:-}
      SESSIONLENS_AUDIO: ${SESSIONLENS_AUDIO:-}
    networks: [edge]
    ports: ["127.0.0.1:${MONITOR_PORT:-8501}:8501"]
    depends_on:
      gateway: {condition: service_healthy}
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, *ask, "127.0.0.1:8501", /_stcore/health]

  trainer:
    <<: *confined
    profiles: [jobs]
    build: {context: ., target: trainer}
    command: [train, --help]
    restart: "no"
    user: ${OWNER:-10001:10001} # whoever ran `make up`, who owns both folders
    volumes: ["./bundles:/bundles", "./corpus:/corpus:ro"]
    tmpfs: ["/tmp:exec"]
    shm_size: 1g
    networks: [downloads]

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
      - --web.listen-address=0.0.0.0:9090
    volumes:
      - ./deploy/compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/helm/files/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    networks: [metrics, edge] # edge, to reach the clinic's Alertmanager
    healthcheck:
      <<: *probe
      test: [CMD, wget, -qO-, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run make up}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/dashboard.json
      GF_USERS_ALLOW_SIGN_UP: "false"
      # Everything with which it would call home.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
    volumes:
      - ./deploy/compose/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/compose/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/helm/files/dashboard.json:/etc/dashboards/dashboard.json:ro
      - grafana:/var/lib/grafana
    networks: [metrics]
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      <<: *probe
      test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"]

  proxy:
    <<: *confined
    profiles: [tls]
    image: caddy:2.11.2-alpine
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    cap_add: [NET_BIND_SERVICE, DAC_OVERRIDE] # the second, to read a private key of yours
    environment:
      DOMAIN: ${DOMAIN:-localhost}
      CERTIFICATE: ${CERTIFICATE:-internal}
    volumes:
      - ./deploy/compose/Caddyfile:/etc/caddy/Caddyfile:ro
      - ./certificates:/certificates:ro
      - proxy:/data
    networks: [edge, metrics]
    ports: ["443:4443", "8443:8443", "3443:3443"]
    depends_on:
      monitor: {condition: service_healthy}
    healthcheck:
      <<: *probe
      test: [CMD, wget, -qO-, "http://127.0.0.1:2020"]

networks:
  stores: {internal: true}
  inference: {internal: true}
  metrics: {internal: true}
  edge: {}
  downloads: {}

volumes:
  postgres: {}
  kafka: {}
  ledger: {}
  triton: {}
  prometheus: {}
  grafana: {}
  proxy: {}
