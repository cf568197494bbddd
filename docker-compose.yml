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
  ANCHORSMITH_ROOTS: /data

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
      # Within the container. The port is published on the host's loopback alone.
      ANCHORSMITH_HOST: 0.0.0.0
      ANCHORSMITH_ALLOW_ANONYMOUS: "true"
    ports: ["127.0.0.1:${PORT:-50051}:50051"]

  worker: &worker
    <<: *anchorsmith
    command: [anchorsmith-worker]
    environment: *settings
    # It finishes its units first. A longer one is done again by another worker.
    stop_grace_period: 1m
    volumes: ["${DATASETS:-./data}:/data:ro"]

  # Serves small jobs while long units keep the other workers busy.
  short-worker:
    <<: *worker
    environment:
      <<: *settings
      ANCHORSMITH_SHORT_ONLY: "true"
      ANCHORSMITH_CONCURRENCY: "1"

volumes:
  redis:
