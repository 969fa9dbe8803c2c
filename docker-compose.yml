# Recall, rank and a persistent Redis. It starts with no model:
#   docker compose up --detach --wait
#   export RECSIEVE_ADMIN_KEY=$(docker compose exec -T recall cat /state/admin.key)
#   recsieve push model.rsv
name: recsieve

x-service: &service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  environment:
    # Left empty, they are generated into the state volume.
    RECSIEVE_API_KEY: ${RECSIEVE_API_KEY:-}
    RECSIEVE_ADMIN_KEY: ${RECSIEVE_ADMIN_KEY:-}
  volumes:
    - state:/state
  read_only: true
  tmpfs:
    - /tmp
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 30s
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
    interval: 10s
    timeout: 5s
    start_period: 3m

services:
  recall:
    <<: *service
    command: [serve, --role, recall, --workers, "2", --redis, "redis://redis:6379/0", --rank-url, "http://rank:8000"]
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      rank:
        condition: service_healthy
      redis:
        condition: service_healthy

  rank:
    <<: *service
    command: [serve, --role, rank, --workers, "2"]

  redis:
    image: redis:7.4-alpine
    user: redis
    # `always` puts a write on disk before it is acknowledged. Nothing may be evicted.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --save, "", --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep PONG]
      interval: 5s
      timeout: 3s
      start_period: 1m

volumes:
  state:
  redis:
