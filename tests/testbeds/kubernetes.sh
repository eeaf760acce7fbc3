#!/usr/bin/env bash
# A real Kubernetes control plane (etcd, kube-apiserver, kube-scheduler) on 127.0.0.1. It needs no root.
#   kubernetes.sh install | programs | old-kubectl | start | stop
# There is no kubelet and no controller manager, so whatever they would report is written through the API.
# Every start is an empty cluster, with $TESTBED_DIR/admin.kubeconfig as its key.
#   TESTBED_DIR  the state of one cluster    K8S_PREFIX  where micromamba puts the programs
#   K8S_PORTS    three free ports: the API's, etcd's, and etcd's for peers
set -euo pipefail
PREFIX=${K8S_PREFIX:-/var/tmp/mosaic-kubernetes-1.34}
OLD_CLIENT=$PREFIX-kubectl-1.33
RUN=$(realpath -m "${TESTBED_DIR:-${TMPDIR:-/tmp}/kubernetes-testbed}")
read -r API_PORT ETCD_PORT PEER_PORT <<<"${K8S_PORTS:-16443 16444 16445}"

admin() { "$PREFIX/bin/kubectl" --kubeconfig "$RUN/admin.kubeconfig" --request-timeout 5s "$@"; }
spawn() { nohup "$PREFIX/bin/$1" "${@:2}" >"$RUN/$1.log" 2>&1 </dev/null & echo $! >"$RUN/$1.pid"; }
# True only while the recorded process is still that daemon of this cluster.
alive() { [[ -f $RUN/$1.pid && $(ps -ww -o args= -p "$(<"$RUN/$1.pid")") == *"$1 "*"$RUN/"* ]]; }

await() { # DAEMON COMMAND...
  local end=$((SECONDS + 180))
  until "${@:2}" >/dev/null 2>&1; do
    sleep 0.3
    if ((SECONDS > end)) || ! alive etcd || ! alive "$1"; then
      tail -n 5 "$RUN"/*.log >&2
      echo "$1 did not start" >&2
      exit 1
    fi
  done
}

account() { # FILE USER [GROUP]
  local token
  token=$(openssl rand -hex 24)
  echo "$token,$2,$1${3:+,$3}" >>"$RUN/users.csv"
  cat >"$RUN/$1.kubeconfig" <<YAML
apiVersion: v1
kind: Config
current-context: testbed
clusters:
  - name: testbed
    cluster: {server: "https://127.0.0.1:$API_PORT", certificate-authority: "$RUN/pki/apiserver.crt"}
users: [{name: $1, user: {token: "$token"}}]
contexts: [{name: testbed, context: {cluster: testbed, user: $1}}]
YAML
}

start() {
  [[ -x $PREFIX/bin/kube-apiserver ]] || { echo "run '$0 install' first" >&2; exit 1; }
  stop
  umask 077
  mkdir -p "$RUN"
  rm -rf "$RUN/etcd" "$RUN/pki" "$RUN/users.csv"
  trap stop EXIT
  openssl genrsa -out "$RUN/sa.key" 2048 2>/dev/null
  account admin admin system:masters
  account scheduler system:kube-scheduler
  account stranger stranger
  local db=http://127.0.0.1:$ETCD_PORT peer=http://127.0.0.1:$PEER_PORT
  spawn etcd --data-dir "$RUN/etcd" --unsafe-no-fsync --listen-client-urls "$db" --advertise-client-urls "$db" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
  # TaintNodesByCondition would put a not-ready taint on every new node, and nothing would lift it.
  # Nodes bypass the watch cache, so that compacting etcd expires a page token of theirs at once.
  spawn kube-apiserver --etcd-servers "$db" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
    --secure-port "$API_PORT" --cert-dir "$RUN/pki" --endpoint-reconciler-type none \
    --service-cluster-ip-range 127.1.0.0/24 --token-auth-file "$RUN/users.csv" --authorization-mode RBAC \
    --service-account-issuer "https://127.0.0.1:$API_PORT" --service-account-key-file "$RUN/sa.key" \
    --service-account-signing-key-file "$RUN/sa.key" --disable-admission-plugins TaintNodesByCondition \
    --watch-cache-sizes 'nodes#0'
  await kube-apiserver admin get --raw /readyz
  spawn kube-scheduler --kubeconfig "$RUN/scheduler.kubeconfig" --secure-port 0 --leader-elect=false -v 2
  await kube-scheduler grep -q 'Starting Kubernetes Scheduler' "$RUN/kube-scheduler.log"
  trap - EXIT
}

stop() {
  local name
  for name in kube-scheduler kube-apiserver etcd; do
    if alive $name; then kill -9 "$(<"$RUN/$name.pid")"; fi
    rm -f "$RUN/$name.pid"
  done
}

case ${1:-} in
  install)
    [[ -x $PREFIX/bin/kube-apiserver ]] ||
      micromamba create -q -y -p "$PREFIX" -c conda-forge kubernetes-server=1.34 kubernetes-client=1.34 etcd
    [[ -x $OLD_CLIENT/bin/kubectl ]] || micromamba create -q -y -p "$OLD_CLIENT" -c conda-forge kubernetes-client=1.33
    ;;
  programs) echo "$PREFIX/bin" ;;
  old-kubectl) echo "$OLD_CLIENT/bin/kubectl" ;;
  start) start ;;
  stop) stop ;;
  *) echo "usage: $0 install|programs|old-kubectl|start|stop" >&2; exit 2 ;;
esac
