# The server, Postgres, Prometheus and Grafana on one machine. Start them with ./up, which writes
# the secrets to .env first. See docs/deployment.md.
name: radialine

services:
  server:
    build: ../..
    environment:
      DATABASE_URL: postgres://radialine:${POSTGRES_PASSWORD:?run deploy/compose/up}@postgres/radialine?sslmode=disable
      RADIALINE_API_KEYS: admin:${ADMIN_KEY:?run deploy/compose/up},predict:${PREDICT_KEY:?run deploy/compose/up},monitor:${MONITOR_KEY:?run deploy/compose/up}
    ports: ["127.0.0.1:${SERVER_PORT:-8080}:8080"]
    depends_on:
      postgres: { condition: service_healthy }
    read_only: true
    cap_drop: [ALL]
    # Above --drain-timeout, so that unfinished jobs return to the queue.
    stop_grace_period: 20s
    restart: unless-stopped

  postgres:
    # Supported until November 2029. A later major version cannot open this volume, and from 18 the
    # image keeps its data in another directory: change it only with a dump and restore.
    image: docker.io/library/postgres:17
    environment:
      POSTGRES_USER: radialine
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/compose/up}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP, because the temporary server of the first start listens on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=radialine]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

  prometheus:
    image: docker.io/prom/prometheus:v3.13.5 # the long-term support line
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus:/etc/prometheus/rules:ro
      - prometheus:/prometheus
    secrets:
      - { source: monitor_key, mode: 0444 } # The file is root's, and Prometheus runs as nobody.
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    restart: unless-stopped

  grafana:
    image: docker.io/grafana/grafana:13.4.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/compose/up}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run deploy/compose/up}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/serving.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/radialine.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/radialine.yml:ro
      - ../grafana:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 5s
      start_period: 2m
    restart: unless-stopped

secrets:
  monitor_key: { environment: MONITOR_KEY }

volumes:
  postgres:
  prometheus:
  grafana:
