#!/usr/bin/env bash
# Installs from Debian's packages what the console's tests need and the machine lacks.
set -euo pipefail

missing=()
if [ -z "${CHROMIUM:-}" ] && ! command -v chromium chromium-browser google-chrome >/dev/null; then
  # With no CJK font, the tests would measure Chinese labels as empty boxes.
  missing+=(chromium fonts-noto-cjk)
fi
command -v curl >/dev/null || missing+=(curl)
[ ${#missing[@]} -gt 0 ] || exit 0

if ! command -v apt-get >/dev/null; then
  echo "Install these, for the console's tests: ${missing[*]}" >&2
  exit 1
fi
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
if [ "$(id -u)" != 0 ]; then apt=(sudo "${apt[@]}"); fi
"${apt[@]}" update
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
