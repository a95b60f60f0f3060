#!/bin/sh
# Follows the README in an empty project: installs the package, and runs the quick start against
# REARVIEW_ADDRESS. Also compiles every snippet against the installed declarations.
set -eu
package=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The install steps run in a copy, so that `npm ci` does not pull node_modules from under a driver.
export REARVIEW="$scratch/checkout"
copy="$REARVIEW/clients/typescript"
mkdir -p "$copy" "$scratch/project"
tar -C "$package" --exclude ./node_modules --exclude ./build --exclude ./dist -cf - . |
    tar -C "$copy" -xf -

cd "$scratch/project"
echo '{ "private": true, "type": "module" }' > package.json
node "$package/scripts/extract-readme.js" readme
npm_config_prefer_offline=true npm_config_audit=false sh -e readme/install-1.sh > install.log 2>&1 ||
    { cat install.log >&2; exit 1; }

"$copy/node_modules/.bin/tsc" --strict --noEmit --module nodenext --target es2022 --types node readme/*.ts >&2
rm -rf "$REARVIEW"

cp readme/quick-start-1.ts main.mjs
node main.mjs > output.txt
cat output.txt
grep -q Berlin output.txt
