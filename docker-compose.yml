# DATASETS=/path/to/datasets docker compose up --build --scale worker=3
# anchorsmith fit /data/my-dataset --server 127.0.0.1:50051

x-anchorsmith: &anchorsmith
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  depends_on:
    redis:
      condition: service_healthy

x-settings: &settings
  ANCHORSMITH_REDIS_URL: redis://redis:6379/0
  # Add buckets with commas between: ROOTS=/data,s3://datasets docker compose up
  ANCHORSMITH_ROOTS: ${ROOTS:-/data}

x-worker-settings: &worker-settings
  <<: *settings
  ANCHORSMITH_HEARTBEAT_FILE: /tmp/alive
  # For object stores. Each is passed on from your shell or from .env, if it is set there.
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_REGION:
  AWS_ENDPOINT_URL:
  GOOGLE_SERVICE_ACCOUNT_KEY:
  AZURE_STORAGE_ACCOUNT_NAME:
  AZURE_STORAGE_ACCOUNT_KEY:

services:
  redis:
    image: valkey/valkey:9
    command: [valkey-server, --appendonly, "yes", --appendfsync, always, --save, "",
              --maxmemory-policy, noeviction,
              --auto-aof-rewrite-min-size, 1gb, --rdbcompression, "no"]
    restart: unless-stopped
    volumes: [redis:/data]
    healthcheck:
      test: [CMD, valkey-cli, -e, ping]
      interval: 2s
      retries: 60

  front:
    <<: *anchorsmith
    command: [anchorsmith-front]
    environment:
      <<: *settings
      # Within the container. The ports are published on the host's loopback alone.
      ANCHORSMITH_HOST: 0.0.0.0
      ANCHORSMITH_ALLOW_ANONYMOUS: "true"
      ANCHORSMITH_METRICS_PORT: "9464"
    ports:
      - 127.0.0.1:${PORT:-50051}:50051
      - 127.0.0.1:${METRICS_PORT:-9464}:9464
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:9464'); c.request('GET', '/ready'); exit(c.getresponse().status != 200)"]
      interval: 10s
      start_period: 30s

  worker: &worker
    <<: *anchorsmith
    command: [anchorsmith-worker]
    environment: *worker-settings
    # A worker touches the file every 2 s while it reaches Redis and its root folders are not empty.
    healthcheck:
      test: [CMD-SHELL, 'find /tmp/alive -newermt "20 seconds ago" | grep -q .']
      interval: 10s
      start_period: 3m
    # It finishes its units first. A longer one is done again by another worker.
    stop_grace_period: 1m
    volumes: ["${DATASETS:-./data}:/data:ro"]

  # Serves small jobs while long units keep the other workers busy.
  short-worker:
    <<: *worker
    environment:
      <<: *worker-settings
      ANCHORSMITH_SHORT_ONLY: "true"
      ANCHORSMITH_CONCURRENCY: "1"

volumes:
  redis:
