# Three nodes behind a proxy, on one machine. Its PostgreSQL has no standby.
name: rearview-cluster

services:
  proxy:
    image: haproxy:3.0
    # On this machine's loopback only, as there is no TLS.
    ports:
      - "127.0.0.1:50051:50051"
      - "127.0.0.1:8765:8765"
    environment:
      NODES_NAME: node
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    depends_on:
      - node
    restart: unless-stopped
    stop_grace_period: 30s

  node:
    build: ..
    image: rearview
    pull_policy: build
    deploy:
      replicas: 3
    environment:
      REARVIEW_API_KEY: ${REARVIEW_API_KEY:?set it to a long random secret, as from openssl rand -hex 24}
      REARVIEW_DATABASE_URL: postgresql://rearview@postgres/rearview
      # Outside the URL, it needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to another long random secret}
      # The name by which other services of this file reach the HTTP port.
      REARVIEW_ALLOWED_HOSTS: proxy
    # With no name, so that each replica has a cache of its own.
    volumes:
      - /data
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    # Longer than --drain-seconds, so that calls in progress can finish.
    stop_grace_period: 30s

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: rearview
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to another long random secret}
    volumes:
      - memories:/var/lib/postgresql
    healthcheck:
      # Over TCP, as the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=rearview]
      interval: 2s
      retries: 30
    shm_size: 256mb
    restart: unless-stopped

volumes:
  memories:
