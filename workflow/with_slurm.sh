#!/usr/bin/env bash
# Run a command beside a real one-node Slurm, and stop that Slurm afterwards.
#
#   workflow/with_slurm.sh snakemake all --profile workflow/profiles/slurm
#
# It needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. It runs in
# network and mount namespaces of its own, so it has only loopback and leaves /etc/slurm alone.
set -euo pipefail

if [[ -z "${INSIDE_SLURM_NAMESPACE:-}" ]]; then
    for program in slurmctld slurmd sbatch munged ip unshare; do
        command -v $program >/dev/null || { echo "Install $program first." >&2; exit 1; }
    done
    INSIDE_SLURM_NAMESPACE=1 exec unshare --net --mount "$0" "$@"
fi

state=$(mktemp -d)
stop() {
    scancel --user root 2>/dev/null || true
    cat "$state"/*.pid | xargs --no-run-if-empty kill
    sleep 2
    rm -rf "$state"
}
trap stop EXIT
chmod 755 "$state"
mkdir "$state/state" "$state/spool"
ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm's address lookups fail with 127.0.0.1 alone
mount -t tmpfs tmpfs /etc/slurm

echo "CgroupPlugin=cgroup/v1" >/etc/slurm/cgroup.conf
cat >/etc/slurm/slurm.conf <<END
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.sock
MailProg=/bin/true
MpiDefault=none
StateSaveLocation=$state/state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
MinJobAge=3600
EnforcePartLimits=ALL
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(getconf _NPROCESSORS_ONLN) RealMemory=$(free --mebi | awk '/Mem/ {print $2 - 1000}')
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
END

mungekey --create --keyfile "$state/key"
munged --key-file="$state/key" --socket="$state/munge.sock" --pid-file="$state/munged.pid" \
    --log-file="$state/munged.log" --seed-file="$state/seed"
slurmctld
slurmd -N localhost
if ! timeout 60 sh -c 'until sinfo --noheader --format %t | grep -qx idle; do sleep 1; done'; then
    tail "$state"/*.log >&2
    exit 1
fi
"$@"
