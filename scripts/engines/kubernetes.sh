#!/bin/bash
# A real one-node Kubernetes cluster for tests, in namespaces of its own with no route out.
# Needs root, Debian or Ubuntu, Node and micromamba. The cluster's programs are only unpacked, into PInspect's cache.
#
#   kubernetes.sh run COMMAND...   runs COMMAND with the cluster; starts and stops it unless it is up already
#   kubernetes.sh up | down        keeps it up between commands
#
# Run `npm run build` first. COMMAND stays on the host's network. Its `kubectl` enters the cluster's, as a user who
# has only deploy/role.yaml in the namespace `sandboxes`. CLUSTER_ADMIN names the administrator's kubeconfig.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
tools=${PINSPECT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pinspect}/cluster-1.34.3
# Pods can read both names in /proc, so they are neutral.
state=/var/tmp/one-node
cgroup=one-node

fail() {
  echo "$*" >&2
  exit 2
}

install() {
  if ! command -v ip >/dev/null || ! command -v pgrep >/dev/null; then
    echo "Installing iproute2 and procps" >&2
    apt-get -qq update >&2
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends iproute2 procps >&2
  fi
  [ ! -e "$tools/complete" ] || return 0
  command -v micromamba >/dev/null || fail "micromamba is missing. Install it: https://mamba.readthedocs.io"
  echo "Unpacking Kubernetes, etcd, containerd, runc, network plugins and a registry into $tools" >&2
  rm -rf "$tools"
  mkdir -p "$tools/apt/lists/partial"
  micromamba create --quiet --yes --root-prefix "$tools/mamba" --prefix "$tools/conda" --channel conda-forge \
    kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd openssl >&2
  local apt=(apt-get -qq -o "Dir::State::Lists=$tools/apt/lists" -o "Dir::Cache=$tools/apt" -o APT::Sandbox::User=root)
  "${apt[@]}" update
  (cd "$tools/apt" && "${apt[@]}" download containerd runc containernetworking-plugins docker-registry)
  for package in "$tools"/apt/*.deb; do dpkg --extract "$package" "$tools/debian"; done
  rm -rf "$tools/apt" "$tools/mamba"
  touch "$tools/complete"
}

hierarchies() { findmnt --noheadings --list --output TARGET --types cgroup,cgroup2; }
is_up() { grep -qs kubernetes-node.sh "/proc/$(cat $state/pid 2>/dev/null || echo none)/cmdline"; }
inside() { nsenter --net="/proc/$(cat $state/pid)/ns/net" "$@"; }
admin() { $state/bin/kubectl --kubeconfig $state/admin.yaml "$@"; }

await() {
  for _ in $(seq 240); do
    "$@" >/dev/null 2>&1 && return
    is_up || break
    sleep 0.5
  done
  tail -n 5 $state/log/*.log >&2
  fail "The cluster did not come up: $*"
}

up() {
  [ "$(id -u)" = 0 ] || fail "The cluster needs root."
  install
  local root
  root=$("$here/rootfs.sh")
  down
  mkdir -p $state/bin $state/log
  chmod 700 $state
  for hierarchy in $(hierarchies); do
    mkdir -p "$hierarchy/$cgroup"
    for file in cpuset.cpus cpuset.mems; do
      [ ! -e "$hierarchy/$file" ] || cat "$hierarchy/$file" >"$hierarchy/$cgroup/$file"
    done
  done
  setsid unshare --net --uts --mount --pid --fork --kill-child --mount-proc \
    "$here/kubernetes-node.sh" $state "$tools" $cgroup </dev/null >$state/log/node.log 2>&1 &
  echo $! >$state/pid
  disown
  cat >$state/bin/kubectl <<END
#!/bin/sh
export KUBECACHEDIR=$state/cache
exec nsenter --net=/proc/$!/ns/net "$tools/conda/bin/kubectl" "\$@"
END
  chmod +x $state/bin/kubectl
  sleep 0.5

  await admin get --raw /readyz
  inside node "$here/kubernetes-images.mjs" "$root"
  admin create namespace sandboxes >&2
  admin label namespace sandboxes pod-security.kubernetes.io/enforce=restricted >&2
  admin apply --filename "$here/../../deploy" >&2
  admin create rolebinding pinspect --role pinspect --user researcher >&2
  await admin get serviceaccount default
  await admin wait --for condition=Ready node/node --timeout 1s
  # The controller that would lift this taint is not running.
  admin taint node node node.kubernetes.io/not-ready- >/dev/null 2>&1 || true
}

down() {
  if is_up; then kill -KILL "$(cat $state/pid)"; fi
  for hierarchy in $(hierarchies); do
    # A group can be removed once its processes have died.
    for _ in $(seq 100); do
      [ -d "$hierarchy/$cgroup" ] || break
      find "$hierarchy/$cgroup" -depth -type d -delete 2>/dev/null || sleep 0.2
    done
  done
  rm -rf $state
}

case ${1:-} in
up) is_up || up ;;
down) down ;;
run)
  shift
  if ! is_up; then
    trap down EXIT
    up
  fi
  PATH=$state/bin:$PATH KUBECONFIG=$state/researcher.yaml CLUSTER_ADMIN=$state/admin.yaml "$@"
  ;;
*) fail "Usage: $0 run COMMAND... | up | down" ;;
esac
