#!/usr/bin/env bash
# Unpacks Debian's PostgreSQL, etcd, Patroni and HAProxy into .cluster-tools/, for tests/cluster.
# It installs nothing, so it needs no root, starts no service and takes none of apt's locks.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.cluster-tools
stamp=$(cksum <scripts/install_cluster_tools.sh)
is_ready() { [ "$(cat "$tools/.ready" 2>/dev/null)" = "$stamp" ]; }
if is_ready; then exit 0; fi

if ! command -v apt-get >/dev/null; then
  missing=()
  for program in "${POSTGRES_BIN:+$POSTGRES_BIN/}initdb" etcd patroni haproxy; do
    command -v "$program" >/dev/null || missing+=("$program")
  done
  [ ${#missing[@]} -gt 0 ] || exit 0
  echo "Put these on PATH, for the cluster's tests: ${missing[*]}" >&2
  exit 1
fi

# The tests may run these as another user.
umask 022
mkdir -p "$tools"
exec 9>"$tools/.lock"
flock 9
if is_ready; then exit 0; fi
rm -rf "${tools:?}"/* "$tools/.ready"
work=$tools/apt
mkdir -p "$work"/{lists/partial,cache/archives/partial,debs} "$tools"/{bin,root}

# With lists and an empty status of its own, apt is not upset by an install that is under way.
touch "$work/status"
options=(
  -o Dir::State::Lists="$work/lists" -o Dir::State::status="$work/status"
  -o Dir::Cache="$work/cache" -o Dir::Cache::pkgcache=pkgcache.bin
  -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 -o Acquire::Languages=none
  -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false
)
# The machine's hooks would act on its own lists and cache.
printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$work/apt.conf"
apt() { apt-get -qq -c "$work/apt.conf" "${options[@]}" "$@"; }
apt update

needed=$(apt install --simulate --no-install-recommends \
  postgresql etcd-server haproxy patroni python3-etcd | awk '$1 == "Inst" { print $2 }')
installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' |
  awk '$1 == "installed" { print $2 }')
packages=()
for package in $needed; do
  case $package in
    # Large, and only for PostgreSQL's JIT compiler and for locales, which the tests do not use.
    libllvm* | libz3* | postgresql-*-jit | locales | libc-l10n) ;;
    postgresql-[0-9]* | postgresql-client-[0-9]* | etcd-server | haproxy | patroni)
      packages+=("$package")
      ;;
    *) grep -qxF "$package" <<<"$installed" || packages+=("$package") ;;
  esac
done
(cd "$work/debs" && apt download "${packages[@]}")
for deb in "$work"/debs/*.deb; do dpkg-deb --extract "$deb" "$tools/root"; done
rm -rf "$work" "$tools"/root/usr/share/{doc,locale,man} "$tools"/root/usr/lib/postgresql/*/lib/bitcode

# Each launcher finds the libraries from its own place, so the folder can be moved.
triplet=$(basename "$(dirname "$(ldd /bin/sh | awk '$1 ~ /^libc\.so/ { print $3 }')")")
launcher() {
  cat >"$tools/bin/$1" <<END
#!/bin/sh
root=\${0%/*}/../root
export LD_LIBRARY_PATH="\$root/usr/lib/$triplet:\$root/lib/$triplet"
export PYTHONPATH="\$root/usr/lib/python3/dist-packages"
exec $2 "\$@"
END
  chmod +x "$tools/bin/$1"
}
cd "$tools/root"
for program in usr/lib/postgresql/*/bin/* usr/bin/etcd usr/sbin/haproxy; do
  launcher "${program##*/}" "\"\$root/$program\""
done
python=/usr/bin/python3
if [ -e usr/bin/python3 ]; then python="\$root$python"; fi
launcher patroni "\"$python\" \"\$root/usr/bin/patroni\""

# This shows a missing library now, and leaves Patroni's modules compiled.
for program in postgres psql etcd patroni; do "$tools/bin/$program" --version >/dev/null; done
"$tools/bin/haproxy" -v >/dev/null
echo "$stamp" >"$tools/.ready"
