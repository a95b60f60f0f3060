#!/usr/bin/env bash
# Follows the README's install steps and quick start in an empty module outside the checkout.
set -euo pipefail
REARVIEW_REPO=$(cd "$(dirname "$0")/../../.." && pwd)
export REARVIEW_REPO

# Prints the code of one language under one heading.
code_under() {
  awk -v heading="## $1" -v fence='```'"$2" '
    /^## / { in_section = $0 == heading }
    /^```/ { in_code = in_section && $0 == fence; next }
    in_code
  ' "$REARVIEW_REPO/clients/go/README.md"
}

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
go mod init quickstart
bash -ec "$(code_under Install sh)"
code_under "Quick start" go >main.go
bash -ec "$(code_under "Quick start" sh)" | tee output
grep -q Berlin output
