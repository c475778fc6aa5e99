# A head and any number of workers: docker compose up --build --detach --scale worker=4
name: swarmstudy

x-node: &node
  build:
    context: .
    args:
      PYTHON_VERSION: ${PYTHON_VERSION:-3.11}
      RAY_VERSION: ${RAY_VERSION:-}
  init: true
  restart: unless-stopped
  stop_grace_period: 40s  # a node drains for up to 30 s
  shm_size: 1gb           # above --object-store-memory
  environment:
    RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?set it to a long random secret}
    SWARMSTUDY_RESULTS: /results

services:
  head:
    <<: *node
    command: >-
      swarmstudy node --head --port=6379 --dashboard-host=0.0.0.0 --ray-client-server-port=10001
      --num-cpus=0 --object-store-memory=800000000
    ports:
      - 127.0.0.1:8265:8265
      - 127.0.0.1:10001:10001
    volumes:
      - results:/results
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import socket, urllib.request
          urllib.request.urlopen("http://127.0.0.1:8265/api/gcs_healthz", timeout=4)
          socket.create_connection(("head", 10001), timeout=4)
      interval: 5s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *node
    command: >-
      swarmstudy node --address=head:6379
      --num-cpus=${WORKER_CPUS:-1} --object-store-memory=800000000
    depends_on:
      head:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import urllib.request
          urllib.request.urlopen("http://127.0.0.1:52365/api/local_raylet_healthz", timeout=4)
      interval: 10s
      timeout: 5s
      start_period: 60s

volumes:
  results:
