#!/bin/bash
# A real HTCondor pool on 127.0.0.1: Debian trixie's daemons in a chroot, posing as several machines.
# Needs root, apt and unshare. Anyone on this host may act as any of its users, so it is for tests only.
#
#   htcondor.sh install           build the chroot (once)
#   htcondor.sh start             start the daemons that $POOL/layout lists
#   htcondor.sh stop              end every daemon and job
#   htcondor.sh run CMD...        run a command inside, such as condor_status
#   htcondor.sh as USER CMD...    the same as astro, bio or chem
#
# POOL is a folder for all of one pool's files, which is /srv/pool inside, and PORT is its collector's port.
# $POOL/layout calls `daemon` for each machine, and may call `share`. $POOL/client is a config for this host's clients.
set -euo pipefail
ROOT=${TESTBED_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/mosaic-testbed}/htcondor/root

install() {
  [ -e "$ROOT/.installed" ] && return
  command -v debootstrap >/dev/null || { apt-get update -qq; apt-get install -y -qq debootstrap; }
  mkdir -p "$ROOT"
  # Two steps, as debootstrap cannot resolve condor's virtual dependencies.
  [ -e "$ROOT/usr/bin/apt-get" ] || unshare --mount debootstrap --variant=minbase trixie "$ROOT"
  printf '#!/bin/sh\nexit 101\n' >"$ROOT/usr/sbin/policy-rc.d" # no service starts by itself
  chmod +x "$ROOT/usr/sbin/policy-rc.d"
  cp /etc/hosts /etc/resolv.conf "$ROOT/etc/"
  unshare --mount --pid --fork --mount-proc --root="$ROOT" sh -ec '
    export DEBIAN_FRONTEND=noninteractive LC_ALL=C
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends -o Dpkg::Options::=--force-unsafe-io condor
    apt-get clean
    for user in astro bio chem; do id $user 2>/dev/null || useradd -m $user; done'
  touch "$ROOT/.installed"
}

# daemon HOST "DAEMONS" [config line]...: one condor_master, posing as HOST.example.org
daemon() {
  local host=$1 list=$2; shift 2
  mkdir -p "$POOL/$host"/{log,spool,execute,lock,run}
  printf '%s\n' "include : /srv/pool/common" "LOCAL_DIR = /srv/pool/$host" "NETWORK_HOSTNAME = $host.example.org" \
    "DAEMON_LIST = MASTER $list" "$@" >"$POOL/$host/config"
  echo "127.0.0.1 $host.example.org" >>"$POOL/hosts"
}

# share FOLDER NAME: show a folder of this host, read-only, as /srv/pool/NAME
share() {
  mkdir -p "$POOL/$2"
  printf 'mount -o bind,ro %q %q\n' "$1" "$ROOT/srv/pool/$2" >>"$POOL/mounts"
}

configure() {
  mkdir -p "$ROOT/srv/pool"
  echo "127.0.0.1 localhost" >"$POOL/hosts"
  echo "hosts: files" >"$POOL/nsswitch.conf"
  printf 'mount --bind %q %q\n' "$POOL" "$ROOT/srv/pool" "$POOL/hosts" "$ROOT/etc/hosts" \
    "$POOL/nsswitch.conf" "$ROOT/etc/nsswitch.conf" >"$POOL/mounts"
  cat >"$POOL/client" <<END
CONDOR_HOST = 127.0.0.1
COLLECTOR_HOST = 127.0.0.1:$PORT
NETWORK_INTERFACE = 127.0.0.1
BIND_ALL_INTERFACES = false
ENABLE_IPV6 = false
UID_DOMAIN = example.org
FILESYSTEM_DOMAIN = example.org
SEC_DEFAULT_AUTHENTICATION_METHODS = CLAIMTOBE
SEC_CLIENT_AUTHENTICATION_METHODS = CLAIMTOBE
END
  cat "$POOL/client" - >"$POOL/common" <<'END'
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = /srv/pool/cm
LOCK = $(LOCAL_DIR)/lock
RUN = $(LOCAL_DIR)/run
NETWORK_HOSTNAME = cm.example.org
COLLECTOR_HOST_FOR_NEGOTIATOR = $(COLLECTOR_HOST)
USE_SHARED_PORT = false
ALLOW_READ = 127.0.0.1
ALLOW_WRITE = 127.0.0.1
ALLOW_DAEMON = 127.0.0.1
ALLOW_NEGOTIATOR = 127.0.0.1
ALLOW_ADMINISTRATOR = 127.0.0.1
TRUST_UID_DOMAIN = true
# Otherwise daemons with the same address assume that they share one master.
SEC_USE_FAMILY_SESSION = false
# No mail, no reports, no probes, nothing done to the host's control groups or kernel settings.
CONDOR_DEVELOPERS = NONE
CONDOR_DEVELOPERS_COLLECTOR = NONE
CONDOR_ADMIN =
MAIL = /bin/true
SENDMAIL = /bin/true
ENABLE_URL_TRANSFERS = false
RunBenchmarks = false
DOCKER =
SINGULARITY =
STARTD_DETECT_GPUS =
BASE_CGROUP =
ENABLE_KERNEL_TUNING = false
MOUNT_UNDER_SCRATCH =
MEMORY = $(NUM_CPUS) * 2048
# Seconds instead of minutes.
UPDATE_INTERVAL = 3
SCHEDD_INTERVAL = 5
NEGOTIATOR_INTERVAL = 3
NEGOTIATOR_CYCLE_DELAY = 1
NEGOTIATOR_MIN_INTERVAL = 1
STARTER_INITIAL_UPDATE_INTERVAL = 2
STARTER_UPDATE_INTERVAL = 2
SHADOW_QUEUE_UPDATE_INTERVAL = 2
PID_SNAPSHOT_INTERVAL = 1
# A startd that is switched off stays behind as an absent ad.
COLLECTOR_PERSISTENT_AD_LOG = $(SPOOL)/absent
ABSENT_REQUIREMENTS = MyType == "Machine" && SlotType != "Dynamic"
EXPIRE_INVALIDATED_ADS = true
END
  . "$POOL/layout"
  chown -R "$(chroot "$ROOT" id -u condor):$(chroot "$ROOT" id -g condor)" "$POOL"
  chmod 755 "$POOL"
}

# Prints the pid of the pool's first process, if that pid still belongs to this pool.
pool_pid() {
  local pid; pid=$(cat "$POOL/pid" 2>/dev/null) && [ "/proc/$pid/root/srv/pool" -ef "$POOL" ] && echo "$pid"
}

# Sets INSIDE to a command prefix for a bare environment, in which only HTCondor's own variables are kept.
inside() {
  INSIDE=(env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 CONDOR_CONFIG=/srv/pool/common)
  for name in ${!_CONDOR_@}; do INSIDE+=("$name=${!name}"); done
}

run() {
  local pid; pid=$(pool_pid) || { echo "the pool is not running" >&2; exit 1; }
  inside
  exec nsenter --target "$pid" --mount --pid --uts --root --wd "${INSIDE[@]}" "$@"
}

start() {
  pool_pid >/dev/null && return
  umask 022; configure; inside
  # Its own mount and pid namespaces: when the first process ends, all mounts and processes go with it.
  setsid unshare --mount bash -ec '. "$0"; exec "$@"' "$POOL/mounts" \
    unshare --uts --pid --fork --mount-proc --root="$ROOT" "${INSIDE[@]}" bash -c '
      hostname localhost
      CONDOR_CONFIG=/srv/pool/cm/config condor_master -f &
      until condor_status -total; do sleep 0.2; done
      for host in $(sed -n "s/^127.0.0.1 \(.*\).example.org/\1/p" /etc/hosts); do
        [ $host = cm ] || CONDOR_CONFIG=/srv/pool/$host/config condor_master -f &
      done
      wait' </dev/null >"$POOL/log" 2>&1 &
  until pgrep -P $! >"$POOL/pid" && [ "/proc/$(cat "$POOL/pid")/root" -ef "$ROOT" ]; do
    kill -0 $! 2>/dev/null || { cat "$POOL/log" >&2; exit 1; }
    sleep 0.1
  done
}

stop() {
  local pid; pid=$(pool_pid) || return 0
  kill -KILL "$pid"
  while pool_pid >/dev/null; do sleep 0.1; done
}

case ${1:-} in
  install | stop) "$1" ;;
  start) install >&2; start ;;
  run) shift; run "$@" ;;
  as) run setpriv --reuid "$2" --regid "$2" --clear-groups env -C "/home/$2" "${@:3}" ;;
  *) sed -n '2,12s/^# \?//p' "$0"; exit 2 ;;
esac
