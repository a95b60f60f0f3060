# shellcheck shell=bash
# Source it from the repository's root. It puts the clients' toolchains on PATH, and installs from
# conda-forge those that are missing or too old.

# Whether the first version that the command prints is at least $1.
at_least() {
  local version
  version=$("${@:2}" 2>/dev/null | grep -oE '[0-9]+\.[0-9]+' | head -1) || true
  [ -n "$version" ] && printf '%s\n' "$1" "$version" | sort -C -V
}

missing_toolchains() {
  at_least 1.25 go version || echo 'go-nocgo>=1.25'
  at_least 20.0 node --version || echo 'nodejs>=20'
  at_least 17.0 javac --version || echo 'openjdk=17'
  at_least 3.8 mvn -B --version || echo 'maven>=3.8'
}

use_installed_toolchains() {
  export PATH="$PWD/.toolchains/bin:$PATH"
  if [ -d .toolchains/lib/jvm ]; then export JAVA_HOME="$PWD/.toolchains/lib/jvm"; fi
}

use_installed_toolchains
missing=$(missing_toolchains)
if [ -n "$missing" ]; then
  if ! command -v micromamba >/dev/null; then
    printf 'Install these, or micromamba so that they are installed for you:\n%s\n' "$missing" >&2
    return 1
  fi
  action=create
  if [ -d .toolchains/conda-meta ]; then action=install; fi
  # shellcheck disable=SC2086 # One package a word.
  micromamba "$action" --quiet --yes --prefix "$PWD/.toolchains" --channel conda-forge $missing
  use_installed_toolchains
fi
