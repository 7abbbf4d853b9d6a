# Set CHARTQUORUM_URL (https://...), OLLAMA_HOST and POSTGRES_PASSWORD in a file .env here.
# Put the password in single quotes there, or Compose takes a $ in it for a variable.
# The hospital's TLS proxy, on this machine, forwards to 127.0.0.1:8000.
x-chartquorum: &chartquorum
  build: { context: ../.., dockerfile: docs/deploy/Dockerfile }
  environment:
    CHARTQUORUM_URL: ${CHARTQUORUM_URL:?}
    OLLAMA_HOST: ${OLLAMA_HOST:?}
    DATABASE_URL: postgres://postgres@postgres/postgres
    PGPASSWORD: ${POSTGRES_PASSWORD:?} # apart from the address, which a / or an @ would break
    CELERY_BROKER_URL: redis://redis/0
  volumes: [data:/data]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }
  restart: unless-stopped

services:
  web:
    <<: *chartquorum
    command: serve --host 0.0.0.0
    ports: ["127.0.0.1:8000:8000"]
  worker:
    <<: *chartquorum
    command: worker
  postgres:
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: { test: pg_isready -h 127.0.0.1 -U postgres, interval: 5s }
    restart: unless-stopped
  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  data:
  postgres:
