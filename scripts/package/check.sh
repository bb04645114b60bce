#!/usr/bin/env bash
# Uses PInspect as a stranger would: installed outside the checkout, from `npm pack` and from a git URL, by an ordinary
# user, on this Node and on the current LTS. The git install takes the last commit.
set -euo pipefail
cd "$(dirname "$0")/../.."
LTS=26
node scripts/setup.mjs demo

place=$(mktemp -d /var/tmp/stranger.XXXXXX)
trap 'rm -rf "$place"' EXIT
npm pack --ignore-scripts --silent --pack-destination "$place" >/dev/null
git clone --quiet --bare --no-local . "$place/repository.git"
cp scripts/package/{use.mjs,types.ts} "$place"

command -v micromamba >/dev/null || { echo "Install micromamba first: Node $LTS comes from conda-forge." >&2; exit 2; }
echo "Installing Node $LTS from conda-forge" >&2
micromamba create --quiet --yes --always-copy --prefix "$place/node" --channel conda-forge "nodejs=$LTS"

as_user=()
if [ "$(id -u)" = 0 ]; then
  chown --recursive 65534:65534 "$place"
  as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
fi
registry=$(npm config get registry)

# use NAME PATH SOURCE: installs SOURCE into a new project, and uses it.
use() {
  "${as_user[@]}" env --ignore-environment HOME="$place" PATH="$2:/usr/bin:/bin" npm_config_registry="$registry" \
    ${NODE_EXTRA_CA_CERTS:+NODE_EXTRA_CA_CERTS="$NODE_EXTRA_CA_CERTS"} bash -euo pipefail -c '
    mkdir "$HOME/$1"
    cd "$HOME/$1"
    echo "{ \"type\": \"module\" }" >package.json
    echo "== $1, on Node $(node --version), as $(id -un)"
    npm install --no-audit --no-fund --no-update-notifier "$2" 2>&1 | tee install.log
    if grep --quiet "npm warn" <(grep --invert-match "integrity check for git" install.log); then exit 1; fi
    cp ../use.mjs ../types.ts .
    node use.mjs' bash "$1" "$3"
}
here=$(dirname "$(command -v node)")
use pack "$here" "$place"/pinspect-*.tgz
use lts "$place/node/bin" "$place"/pinspect-*.tgz
use git "$here" "git+file://$place/repository.git"

echo "== the package's types"
node_modules/.bin/tsc --ignoreConfig --noEmit --strict --module nodenext --types node --typeRoots node_modules/@types "$place/pack/types.ts"
