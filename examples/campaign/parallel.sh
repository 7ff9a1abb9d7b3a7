#!/usr/bin/env bash
# Usage: parallel.sh SHADERS FOUND RANGES SEEDS_EACH COMMAND...
# Runs ranges of seeds with GNU parallel. `PARALLEL="--sshlogin a,b"` spreads them over machines that share the folders.
set -euo pipefail
shaders=$1 found=$2 ranges=$3 each=$4
shift 4
for ((range = 0; range < ranges; range++)); do
    echo "$((range * each))..$(((range + 1) * each))"
done | parallel --quote rewrite fuzz "$shaders" --seeds {} -o "$found" -j 1 -- "$@"
