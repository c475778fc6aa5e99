#!/bin/bash
# A study on a Ray that lives for one SLURM job. With swarmstudy's environment active:
#   sbatch configs/slurm.sh study.toml [options of `swarmstudy run`]
#SBATCH --job-name=swarmstudy
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=2:00:00
set -eu

RAY_AUTH_TOKEN=$(python -c "import secrets; print(secrets.token_hex(32))")
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token
# SLURM ends all nodes at once, and they would wait on one another until it kills them.
export RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S=0
# Other jobs may run Ray on these nodes too, so none of its usual ports is taken.
port=$((25000 + SLURM_JOB_ID % 3000 * 2))
head=$(hostname):$port
node=(swarmstudy node --dashboard-agent-listen-port=0)

"${node[@]}" --head --port=$port --ray-client-server-port=$((port + 1)) --include-dashboard=false &
head_process=$!
# Nodes that are asked to end remove their files.
trap 'set +e; scancel --quiet --signal=TERM "$SLURM_JOB_ID"; kill $head_process; wait' EXIT
until ray health-check --address="$head" 2>/dev/null; do
  kill -0 $head_process
  sleep 1
done

if ((others = SLURM_JOB_NUM_NODES - 1)); then
  srun --nodes=$others --ntasks=$others --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    --exclude="$SLURMD_NODENAME" "${node[@]}" --address="$head" &
fi
swarmstudy run "$@" --cluster "$head"
