#!/usr/bin/env bash
# Runs the quick study through a real one-node SLURM on loopback, and compares it with a local run.
# Needs root, Debian's slurm-wlm and munge, and the project's environment: sudo tests/slurm.sh
# Arguments go to both runs. For a short check: sudo tests/slurm.sh compare --config "models=[lr]"
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
export PATH="$root/.venv/bin:$work/bin:$PATH" SLURM_CONF="$work/slurm.conf"
daemons=()
stop() {
    scancel --user root 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    echo "The files are in $work"
}
trap stop EXIT

chmod 755 "$work"
mkdir "$work"/{bin,state,spool,local,cluster,gpu}
mknod "$work/card" c 1 3  # stands for a GPU, so that SLURM accepts requests for one
cat > "$SLURM_CONF" <<EOF
ClusterName=loopback
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
GresTypes=gpu
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=16000 Gres=gpu:1
PartitionName=plain Nodes=node Default=YES
PartitionName=cards Nodes=node
EOF
echo "Name=gpu File=$work/card" > "$work/gres.conf"

mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" &> "$work/munged.log" &
daemons+=($!)
sleep 1
slurmctld -D &> "$work/slurmctld.log" &
daemons+=($!)
slurmd -D -N node &> "$work/slurmd.log" &
daemons+=($!)
timeout 60 bash -c 'until sinfo --noheader --format %T 2>/dev/null | grep -qx idle; do sleep 1; done'

# Keep what was asked for, and pass it on.
cat > "$work/bin/sbatch" <<EOF
#!/usr/bin/env bash
echo "\$*" >> "\$PWD/submitted.txt"
exec $(command -v sbatch) "\$@"
EOF
# The plugin clears SLURM_CONF within a job.
cat > "$work/bin/srun" <<EOF
#!/usr/bin/env bash
SLURM_CONF=$SLURM_CONF exec $(command -v srun) "\$@"
EOF
chmod +x "$work"/bin/*
echo "cluster: {partition: plain, gpu_partition: cards}" > "$work/cluster.yaml"
study=(--configfile config/quick.yaml "$work/cluster.yaml")
# This cluster keeps no accounts, so sacct knows nothing.
often=(--slurm-status-command squeue --slurm-init-seconds-before-status-checks 2)

# There is no real GPU, so the fit job must fail, say why, and ask for more on each retry.
cd "$work/gpu"
echo "models: [lr]" > one.yaml
results=results/quick-simulated
if evidence-learning run "$results/fits/lr/inner/1-12.parquet" "$results/analysis/windowed_weights.parquet" \
    "${study[@]}" one.yaml --profile profiles/slurm-gpu --keep-going "${often[@]}" &> run.log; then
    exit 1
fi
grep -q "fit.device is cuda" "$results/logs/lr/inner-1-12.log"
grep rule_regression submitted.txt | grep -e '-p plain' | grep -qv -e '--gpus'
[[ $(grep rule_inner submitted.txt | grep -e '-p cards' | grep -c -e '--gpus=1') == 3 ]]
grep rule_inner submitted.txt | grep -o -e '-t [0-9]* --mem [0-9]*' | sort -c -u -n -k 4
grep rule_inner submitted.txt | grep -o -e '-p cards.* --gpus=1'
echo "Only the fit job asked for a GPU."

cd "$work/local"
evidence-learning run "$@" "${study[@]}" &> run.log
cd "$work/cluster"
evidence-learning run "$@" "${study[@]}" --profile profiles/slurm "${often[@]}" &> run.log
evidence-learning audit results/quick-simulated
tables() { (cd "$1/results" && find . -name '*.csv' -o -name '*.parquet' | sort | xargs sha256sum); }
diff <(tables "$work/local") <(tables "$work/cluster")
echo "$(wc -l < submitted.txt) jobs through sbatch gave the local run's $(tables . | wc -l) tables."
[[ $(grep -c -e '--gpus' -e 'rule_draw' -e 'rule_select' submitted.txt) == 0 ]]
