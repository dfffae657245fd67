#!/usr/bin/env bash
# Train on your own plans, sounds and head, then compare agents: research.sh PLANS/ SOUNDS/ HEAD.sofa OUT/
set -euo pipefail
plans=$1 sounds=$2 head=$3 out=$4
examples=${EXAMPLES:-100000} episodes=${EPISODES:-100}

soundseek generate --map "$plans" --samples $((examples / 5)) --out "$out/data"
soundseek train "$out/data" --sounds "$sounds" --hrtf "$head" --examples "$examples" --out "$out/run"
soundseek bench navigation --sounds "$sounds" --hrtf "$head" --episodes "$episodes" --out "$out/bench" \
  --agent soundseek "afp=$out/run/weights-${examples}x8.safetensors" "$(dirname "$0")/my_policy.py:FollowTheBearing"
