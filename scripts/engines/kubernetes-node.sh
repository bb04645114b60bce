#!/bin/bash
# The cluster's programs. kubernetes.sh starts this as process 1 of new network, mount, process and host name
# namespaces, so killing it removes every process, mount and interface.
set -euo pipefail
state=$1 tools=$2 cgroup=$3
here=$(cd "$(dirname "$0")" && pwd)
address=10.77.0.1
export PATH=$tools/conda/bin:$tools/debian/usr/bin:$tools/debian/usr/sbin:$PATH
export KUBECONFIG=$state/admin.yaml HOME=$state
cd "$state"

hostname node
ip link set lo up
ip address add $address/32 dev lo
# A network plugin drops what a policy denies. The tests try this range, which is reserved for documentation.
ip route add blackhole 192.0.2.0/24

mount --make-rshared /
mkdir -p lib log
mount -t tmpfs tmpfs /run
mount --bind lib /var/lib
mount --bind log /var/log
# The kubelet insists on these kernel settings; it is shown them instead of being left to change the host's.
for setting in vm/overcommit_memory=1 kernel/panic=10 kernel/panic_on_oops=1 vm/panic_on_oom=0 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=/run/$(basename "${setting%=*}")
  echo "${setting#*=}" >"$file"
  [ ! -e "/proc/sys/${setting%=*}" ] || mount --bind "$file" "/proc/sys/${setting%=*}"
done

openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=node -addext "subjectAltName=IP:$address" \
  -keyout key.pem -out cert.pem 2>/dev/null
for user in admin researcher; do
  token=$(openssl rand -hex 16)
  echo "$token,$user,$user$([ $user != admin ] || echo ,system:masters)" >>tokens.csv
  cat >$user.yaml <<END
apiVersion: v1
kind: Config
clusters: [{ name: local, cluster: { server: "https://$address:6443", certificate-authority: $state/cert.pem } }]
users: [{ name: $user, user: { token: "$token" } }]
contexts: [{ name: local, context: { cluster: local, user: $user, namespace: sandboxes } }]
current-context: local
END
done

cat >registry.yaml <<END
version: 0.1
log: { level: warn, accesslog: { disabled: true } }
storage: { filesystem: { rootdirectory: /var/lib/registry } }
http: { addr: "127.0.0.1:5000" }
END

# Every image name leads to the registry above.
mkdir -p hosts/_default hosts/docker.io cni
printf 'server = "%s"\n[host."%s"]\n' http://127.0.0.1:5000{,} | tee hosts/_default/hosts.toml >hosts/docker.io/hosts.toml
cat >containerd.toml <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "docker.io/library/pause:1"
  restrict_oom_score_adj = true
  disable_apparmor = true
  cni = { bin_dir = "$tools/debian/usr/lib/cni", conf_dir = "$state/cni" }
  registry = { config_path = "$state/hosts" }
END
cat >cni/pods.conflist <<END
{ "cniVersion": "0.4.0", "name": "pods", "plugins": [
  { "type": "ptp", "ipam": { "type": "host-local", "subnet": "10.78.0.0/16", "routes": [{ "dst": "0.0.0.0/0" }] } }
] }
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: { anonymous: { enabled: false }, webhook: { enabled: false }, x509: { clientCAFile: $state/cert.pem } }
authorization: { mode: AlwaysAllow }
cgroupDriver: cgroupfs
cgroupRoot: /$cgroup
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: 20000
makeIPTablesUtilChains: false
protectKernelDefaults: true
resolvConf: ""
volumePluginDir: /var/lib/volume-plugins
volumeStatsAggPeriod: 5s
imageGCHighThresholdPercent: 100
evictionHard: { nodefs.available: 100Mi }
END

start() { "$@" >"log/$(basename "$1").log" 2>&1 & }
start docker-registry serve registry.yaml
start containerd --config containerd.toml
start etcd --data-dir /run/etcd
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address $address --advertise-address $address \
  --tls-cert-file cert.pem --tls-private-key-file key.pem --token-auth-file tokens.csv --authorization-mode RBAC \
  --kubelet-client-certificate cert.pem --kubelet-client-key key.pem --kubelet-preferred-address-types InternalIP \
  --service-account-key-file cert.pem --service-account-signing-key-file key.pem --service-account-issuer local \
  --service-cluster-ip-range 10.79.0.0/24
until kubectl get --raw /readyz >/dev/null 2>&1; do sleep 0.5; done
start kube-controller-manager --kubeconfig admin.yaml --leader-elect=false --secure-port 0 \
  --controllers serviceaccount,resourcequota,namespace
start kube-scheduler --kubeconfig admin.yaml --leader-elect=false --secure-port 0
start kubelet --config kubelet.yaml --kubeconfig admin.yaml --node-ip $address
start node "$here/kubernetes-policies.mjs"
wait
