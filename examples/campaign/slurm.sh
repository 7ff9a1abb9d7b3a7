#!/usr/bin/env bash
#SBATCH --array=0-99
#SBATCH --cpus-per-task=8
# Usage: sbatch slurm.sh SHADERS FOUND SEEDS_EACH COMMAND...
set -euo pipefail
shaders=$1 found=$2 each=$3
shift 3
first=$((SLURM_ARRAY_TASK_ID * each))
rewrite fuzz "$shaders" --seeds "$first..$((first + each))" -o "$found" -j "$SLURM_CPUS_PER_TASK" -- "$@"
