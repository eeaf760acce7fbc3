#!/bin/bash
# A real nine-node Slurm cluster on one Debian machine. Needs root.
#   slurm.sh install | start | jobs | stop | env | exec CMD...
#   eval "$(slurm.sh env)"   puts scontrol, squeue, sinfo, sstat, sacct, sbatch... on PATH
#   TESTBED_USER=alice sbatch --wrap 'sleep 600'   acts as alice, bob, carol, mosaic or watcher (an operator)
# SLURM_SUITE=host (default) uses this machine's packages (bookworm: 22.05); trixie gives 24.11 in a chroot.
# The cluster lives in private network, mount, host-name and PID namespaces: it has loopback only, and no
# mount, user or process outlives `stop`. Several can run side by side, each with its own TESTBED_DIR.
# TESTBED_CONF and TESTBED_GRES hold extra lines of slurm.conf and gres.conf, and TESTBED_NODES the nodes that
# they add. Inside, $TESTBED_DIR/run is /run/tb and jobs start in /run/tb/home.
# `jobs` submits a workload of known efficiency (it burns about 1.7 real cores until `scancel 1 2 4 5 6 7 9`).
# On a busy machine jobs get less than they aim for; run/home/truth.* holds what they really used.
# `exec` runs a program of this machine in the cluster's network (trixie: slurmrestd is on 127.0.0.1:6820).
set -euo pipefail
SUITE=${SLURM_SUITE:-host}
DIR=$(realpath -m "${TESTBED_DIR:-${TMPDIR:-/var/tmp}/slurm-testbed-$SUITE}")
ROOT=; [ "$SUITE" = host ] || ROOT=${TESTBED_CHROOT:-$DIR/chroot}
SELF=$(realpath "$0"); RUN=$DIR/run; PATH=$PATH:/usr/sbin:/sbin
NODES="cn01 cn02 cn03 cn04 cn05 ht01 gpu01 mnt01 ${TESTBED_NODES:-}" # each gets a slurmd; cn06 gets none and is down

# Prints the PID of the namespaces' first process, after checking that it is still ours.
alive() { local p; p=$(cat "$DIR/pid" 2>/dev/null) && grep -qaF slurm-testbed-init "/proc/$p/cmdline" 2>/dev/null && echo "$p"; }
retry() { local end=$((SECONDS + 60)); while ((SECONDS < end)); do "$@" >/dev/null 2>&1 && return 0; sleep .25; done; echo "timed out: $*" >&2; return 1; }

install() {
  local pkgs="munge slurmctld slurmd slurm-client slurmdbd mariadb-server-core mariadb-client-core"
  [ -n "$ROOT" ] || pkgs+=" sudo"
  local apt="apt-get -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300"
  export DEBIAN_FRONTEND=noninteractive
  if [ -z "$ROOT" ]; then # on a systemd machine Debian may start its own munge service; it is not used
    dpkg -s $pkgs iproute2 >/dev/null 2>&1 || { $apt update || :; $apt install $pkgs iproute2; }
  elif [ ! -e "$ROOT/.installed" ]; then
    dpkg -s debootstrap iproute2 >/dev/null 2>&1 || { $apt update || :; $apt install debootstrap iproute2; }
    mkdir -p "$ROOT"; unshare -m debootstrap --variant=minbase "$SUITE" "$ROOT"
    printf '#!/bin/sh\nexit 101\n' >"$ROOT/usr/sbin/policy-rc.d"; chmod +x "$ROOT/usr/sbin/policy-rc.d"
    chroot "$ROOT" sh -c "$apt update && $apt -o Dpkg::Options::=--force-unsafe-io install $pkgs slurmrestd slurm-wlm-jwt-plugin tzdata"
    touch "$ROOT/.installed"
  fi
}

configure() {
  rm -rf "$RUN"; mkdir -p "$RUN"/{etc,log,state,spool,db,home,gpu} "$DIR/bin"; chmod 1777 "$RUN/home"
  cat >"$RUN/etc/slurm.conf" <<END
ClusterName=testbed
SlurmctldHost=head(127.0.0.1)
SlurmUser=root
StateSaveLocation=/run/tb/state
SlurmdSpoolDir=/run/tb/spool/%n
SlurmdPidFile=/run/slurmd-%n.pid
SlurmctldPidFile=/run/slurmctld.pid
SlurmctldLogFile=/run/tb/log/slurmctld.log
SlurmdLogFile=/run/tb/log/%n.log
MailProg=/bin/true
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=5
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStorageTRES=gres/gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=2,bf_interval=2
DefMemPerCPU=500
GresTypes=gpu
NodeName=DEFAULT Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=32000
NodeName=cn[01-06] Port=[17001-17006]
NodeName=ht01 Port=17007 ThreadsPerCore=2 RealMemory=64000 Features=smt
NodeName=gpu01 Port=17008 CoresPerSocket=6 RealMemory=128000 Gres=gpu:a100:4
NodeName=mnt01 Port=17009 Sockets=1
PartitionName=batch Nodes=cn[01-06],ht01,mnt01 Default=YES MaxTime=1-0
PartitionName=short Nodes=cn[01-02],gpu01 MaxTime=60
PartitionName=gpu Nodes=gpu01 MaxTime=1-0
PartitionName=shared Nodes=cn04 OverSubscribe=FORCE:2 MaxTime=1-0
PartitionName=secret Nodes=cn03 Hidden=YES MaxTime=1-0
${TESTBED_CONF:-}
END
  printf '%s\n' 'NodeName=gpu01 Name=gpu Type=a100 File=/run/tb/gpu/[0-3]' "${TESTBED_GRES:-}" >"$RUN/etc/gres.conf"
  for i in {0..63}; do ln -s /dev/null "$RUN/gpu/$i"; done
  printf '%s\n' DbdHost=head DbdAddr=127.0.0.1 CommunicationParameters=NoInAddrAny SlurmUser=root StorageType=accounting_storage/mysql \
    StorageHost=127.0.0.1 StorageUser=root LogFile=/run/tb/log/slurmdbd.log >"$RUN/etc/slurmdbd.conf"
  head -c 128 /dev/urandom >"$RUN/etc/munge.key"; head -c 32 /dev/urandom >"$RUN/etc/jwt.key" # throwaway keys
  chmod 600 "$RUN"/etc/{slurmdbd.conf,*.key}
  if [ -n "$ROOT" ]; then
    echo CgroupPlugin=disabled >"$RUN/etc/cgroup.conf"
    printf '%s\n' AuthAltTypes=auth/jwt AuthAltParameters=jwt_key=/etc/slurm/jwt.key |
      tee -a "$RUN/etc/slurmdbd.conf" >>"$RUN/etc/slurm.conf"
  fi
  echo "127.0.0.1 localhost head $NODES cn06" >"$RUN/etc/hosts"
  cp "$ROOT"/etc/{passwd,group} "$RUN/etc"; local id=61000
  for u in alice bob carol watcher mosaic; do id=$((id + 1))
    echo "$u:*:$id:$id::/run/tb/home:/bin/sh" >>"$RUN/etc/passwd"; echo "$u:x:$id:" >>"$RUN/etc/group"
  done
  mkdir "$RUN/sudoers.d"; cp "${SELF%/*}/../../cron/sudoers" "$RUN/sudoers.d/mosaic"; chmod 440 "$RUN/sudoers.d/mosaic"
  # burn DUTY [SECONDS]: uses that share of one CPU; keeps its true CPU seconds in home/truth.JOBID.PID
  cat >"$RUN/home/burn" <<'END'
#!/usr/bin/perl
sub now { open my $f, '<', '/proc/uptime'; (split ' ', <$f>)[0] }
my ($duty, $secs, $t0, $last) = ($ARGV[0], $ARGV[1] // 3600, now(), -1);
while ((my $t = now() - $t0) < $secs) {
  my ($u, $s) = times;
  if ($t - $last > .5) { open my $f, '>', "truth.$ENV{SLURM_JOB_ID}.$$"; print $f $u + $s, "\n"; $last = $t }
  if ($u + $s < $duty * $t) { for (1 .. 200000) {} } else { select undef, undef, undef, .05 }
}
END
  chmod +x "$RUN/home/burn"
  # One wrapper serves every client: it enters the cluster and runs the command it is named after.
  cat >"$DIR/bin/inside" <<END
#!/bin/sh
c=\${0##*/}; [ "\$c" = inside ] || set -- "\$c" "\$@"
[ -z "\${TESTBED_USER:-}" ] || set -- setpriv --reuid "\$TESTBED_USER" --regid "\$TESTBED_USER" --clear-groups "\$@"
p=\$(cat '$DIR/pid' 2>/dev/null) || { echo "the Slurm testbed is not running" >&2; exit 1; }
PATH=/usr/sbin:/usr/bin:/sbin:/bin exec nsenter -t "\$p" -n -m -u -p -r -w env -u TMPDIR "\$@"
END
  chmod +x "$DIR/bin/inside"
  for c in scontrol squeue sinfo sstat sacct sacctmgr sbatch srun scancel sdiag sudo; do ln -sf inside "$DIR/bin/$c"; done
}

init() { # first process of the namespaces; when it ends, the kernel ends all the others
  read -r pid _ </proc/self/stat; echo "$pid" >"$DIR/pid" # still the outer /proc, so the outer PID
  ip link set lo up; ip addr add 127.0.0.2/8 dev lo; hostname head # resolvers want an address besides 127.0.0.1
  exec 3<"$RUN"; mount -t tmpfs -o mode=755 run "$ROOT/run"; mkdir "$ROOT"/run/{tb,munge}
  mount -c --bind /proc/self/fd/3 "$ROOT/run/tb"; exec 3<&-
  mount --bind "$ROOT/run/tb/etc" "$ROOT/etc/slurm"; touch -a "$ROOT/etc/hosts"
  for f in hosts passwd group; do mount --bind "$ROOT/run/tb/etc/$f" "$ROOT/etc/$f"; done
  [ ! -d "$ROOT/etc/sudoers.d" ] || mount --bind "$ROOT/run/tb/sudoers.d" "$ROOT/etc/sudoers.d"
  [ -z "$ROOT" ] || { mount --rbind /dev "$ROOT/dev"; mount --rbind /sys "$ROOT/sys"; }
  mount -t proc proc "$ROOT/proc"
  exec chroot "${ROOT:-/}" bash -c 'cd /run/tb/home; touch ../up; while :; do sleep 3600; done' slurm-testbed-init
}

start() {
  alive >/dev/null && { echo "already running"; return; }
  umask 022; configure; trap 'stop; echo "start failed: see $RUN/log" >&2' EXIT
  setsid -f unshare --net --mount --uts --ipc --pid --fork "$SELF" _init </dev/null >"$RUN/log/init.log" 2>&1
  retry test -e "$RUN/up"; local in=$DIR/bin/inside; unset TESTBED_USER SLURM_CONF
  daemon() { "$in" setsid -f "$@" </dev/null >>"$RUN/log/daemons.log" 2>&1; }
  daemon munged -F -f --key-file=/etc/slurm/munge.key --seed-file=/run/munge/seed
  "$in" mariadb-install-db --no-defaults --user=root --datadir=/run/tb/db --innodb-log-file-size=16M >"$RUN/log/db.log" 2>&1
  daemon mariadbd --no-defaults --user=root --datadir=/run/tb/db --socket=/run/db.sock --bind-address=127.0.0.1 \
    --skip-grant-tables --innodb-flush-log-at-trx-commit=0 --innodb-log-file-size=16M
  retry "$in" mariadb --no-defaults -S /run/db.sock -e 'create database slurm_acct_db'
  daemon slurmdbd -D; retry "$in" sacctmgr -n list cluster
  "$in" sh -ec 'sacctmgr -i add cluster testbed; sacctmgr -i add account physics,biology; sacctmgr -i add user alice,carol account=physics
    sacctmgr -i add user bob account=biology; sacctmgr -i add user watcher account=physics adminlevel=operator' >/dev/null
  daemon slurmctld -D; retry sh -c "'$in' scontrol ping | grep -q UP"
  for n in $NODES; do mkdir -p "$RUN/spool/$n"; daemon slurmd -D -N "$n"; done
  retry sh -c "[ \$('$in' sinfo -hN -o '%N %t' | sort -u | grep -c ' idle\$') = $(wc -w <<<"$NODES") ]"
  "$in" scontrol update nodename=cn05 state=drain reason='bad DIMM, ticket=42'
  "$in" scontrol update nodename=cn06 state=down reason='power supply'
  "$in" scontrol create reservation reservationname=maint nodes=mnt01 users=root flags=maint starttime=now duration=7-0 >/dev/null
  [ -z "$ROOT" ] || TESTBED_USER=watcher daemon env SLURM_JWT=daemon slurmrestd -a rest_auth/jwt 127.0.0.1:6820
  trap - EXIT; "$in" sinfo
}

workload() { # job ids are 1, 2, ... on a fresh cluster
  local -A account=([alice]=physics [bob]=biology [carol]=physics)
  sub() { TESTBED_USER=$1 "$DIR/bin/sbatch" --parsable -o /dev/null -t 50 -A "${account[$1]}" -J "$2" "${@:4}" --wrap "$3"; }
  local nap='sleep 3000' s r
  sub alice efficient './burn 0.9' -w cn01
  sub alice duty20 './burn 0.2' -w cn01
  sub bob sleeper "$nap" -w cn01 -c2
  sub bob one-thread-of-4 './burn 0.2' -w cn01 -c4
  sub carol multinode 'srun ./burn 0.02' -w 'cn[02-03]' -N2 -n11
  sub alice steps 'srun ./burn 0.5 8; srun ./burn 0.5 8; srun ./burn 0.05' -w cn03
  sub carol gpu './burn 0.04' -p gpu -c4 --gres=gpu:2
  sub alice 'my job | "x" JobId=9 <b>é日本' "$nap" -p short -w gpu01 --gres=gpu:a100:1
  sub bob short-children 'while :; do ./burn 0.1 2; done' -w ht01 -c2
  s=$(sub carol suspended "$nap" -w ht01 -c4); r=$(sub carol requeued "$nap" -w ht01 -c2)
  sub alice share-a "$nap" -p shared -c8; sub bob share-b "$nap" -p shared -c4
  sub bob hidden "$nap" -p secret
  printf '%s\n' '#!/bin/sh' '#SBATCH -J het -p short -w gpu01 -c2 -t50 -o /dev/null' '#SBATCH hetjob' \
    '#SBATCH -w cn03 -c1 -t50' "srun $nap : $nap" | TESTBED_USER=carol "$DIR/bin/sbatch" --parsable
  sub alice held "$nap" -H; sub alice later "$nap" -b now+1day; sub bob depends "$nap" -d afterok:1
  sub bob drained-node "$nap" -w cn05; sub carol no-gpus-left "$nap" -p gpu --gres=gpu:4 --nice=1000
  sub bob array "$nap" -w ht01 -a 1-6%3 # last, because its tasks take job ids of their own
  retry "$DIR/bin/scontrol" suspend "$s"; retry "$DIR/bin/scontrol" requeue "$r"
}

stop() {
  local p; if p=$(alive); then kill -KILL "$p"; retry test ! -e "/proc/$p/ns/net"; fi; rm -f "$DIR/pid"
}

case ${1:-} in
  install | start | stop) "$1" ;;
  jobs) workload >/dev/null; "$DIR/bin/squeue" -a ;;
  env) printf 'export PATH=%q:"$PATH"\n' "$DIR/bin" ;;
  exec) shift; p=$(alive); exec nsenter -t "$p" -n "$@" ;;
  _init) init ;;
  *) sed -n '2,13s/^# //p' "$SELF"; exit 2 ;;
esac
