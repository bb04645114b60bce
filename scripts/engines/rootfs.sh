#!/bin/bash
# Prints the path of a tar of a small Debian with Python and git, which stands in for public images in tests.
# It is made once, with debootstrap, and kept in PInspect's cache. Needs root.
set -euo pipefail
cache=${PINSPECT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pinspect}
tar=$cache/bookworm-1.tar
mkdir -p "$cache"
exec 9>"$tar.lock"
flock 9

if [ ! -e "$tar" ]; then
  if ! command -v debootstrap >/dev/null || [ ! -e /usr/share/keyrings/debian-archive-keyring.gpg ]; then
    echo "Installing debootstrap" >&2
    apt-get -qq update >&2
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends debootstrap debian-archive-keyring >&2
  fi
  echo "Making a Debian root file system in $tar (only this once)" >&2
  root=$(mktemp -d /var/tmp/rootfs.XXXXXX)
  trap 'rm -rf --one-file-system "$root"' EXIT
  chmod 755 "$root"
  # In a mount namespace of its own, an interrupted debootstrap leaves nothing mounted.
  unshare --mount debootstrap --variant=minbase --include=python3,git,curl,procps,ca-certificates bookworm "$root" |
    tail -n 1 >&2
  rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/* "$root"/usr/share/{doc,locale,man}/*
  tar --create --file "$tar.partial" --directory "$root" --exclude './dev/*' .
  mv "$tar.partial" "$tar"
fi
echo "$tar"
