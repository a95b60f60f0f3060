services:
  rearview:
    build: .
    # The server checks no keys, so it is published on this machine's loopback only.
    ports:
      - "127.0.0.1:50051:50051"
      - "127.0.0.1:8765:8765"
    environment:
      # The name by which other services of this file reach its HTTP port.
      REARVIEW_ALLOWED_HOSTS: rearview
    volumes:
      - memories:/data
    restart: unless-stopped
    # Longer than --drain-seconds, so that calls in progress can finish.
    stop_grace_period: 30s

volumes:
  memories:
