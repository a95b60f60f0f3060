#!/bin/sh
# Installed as build/driver and build/async-driver. The name chooses the client.
build=$(dirname "$0")
exec "$build/venv/bin/python" -E "$build/../driver" "$(basename "$0")"
