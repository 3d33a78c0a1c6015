# Temporal, MinIO, two workers and the HTTP API, on one machine. See docs/production.md.
name: quarrykit

x-quarrykit: &quarrykit
  build: .
  init: true
  restart: unless-stopped
  # Named credentials, as QUARRYKIT_CREDENTIAL_<NAME>, go here too.
  env_file: .env
  environment:
    TEMPORAL_ADDRESS: temporal:7233
    AWS_ENDPOINT_URL: http://minio:9000
    AWS_REGION: us-east-1
    AWS_ACCESS_KEY_ID: quarrykit
    AWS_SECRET_ACCESS_KEY: ${MINIO_PASSWORD:?set it in .env}
    QUARRYKIT_SECRET_KEY: ${QUARRYKIT_SECRET_KEY:?set it in .env}
  depends_on:
    temporal: { condition: service_healthy }
    minio: { condition: service_healthy }

services:
  temporal:
    image: temporalio/temporal:1.9.1
    command: server start-dev --ip 0.0.0.0 --db-filename /home/temporal/temporal.db
    restart: unless-stopped
    ports: ['127.0.0.1:7233:7233', '127.0.0.1:8233:8233']
    volumes: ['temporal:/home/temporal']
    healthcheck:
      test: [CMD, temporal, operator, cluster, health]
      interval: 5s
      retries: 12

  minio:
    image: quay.io/minio/minio:RELEASE.2025-09-07T16-13-09Z
    # A folder at the top of its data is a bucket.
    entrypoint: [sh, -c, 'mkdir -p /data/quarrykit && exec minio server /data']
    restart: unless-stopped
    environment:
      MINIO_ROOT_USER: quarrykit
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?set it in .env}
    ports: ['127.0.0.1:9000:9000']
    volumes: ['minio:/data']
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 5s
      retries: 12

  worker:
    <<: *quarrykit
    # These workers hold database credentials, so they run no task scripts.
    command: worker --no-tasks --store s3://quarrykit --metrics 0.0.0.0:9464
    deploy: { replicas: 2 }
    # Longer than the worker's own 20 seconds of grace.
    stop_grace_period: 30s

  api:
    <<: *quarrykit
    command: serve --store s3://quarrykit --host 0.0.0.0
    ports: ['127.0.0.1:8000:8000']
    healthcheck:
      test:
        [CMD, node, -e, "fetch('http://127.0.0.1:8000/server/ready').then((r) => process.exit(r.ok ? 0 : 1))"]
      interval: 15s

volumes:
  temporal:
  minio:
