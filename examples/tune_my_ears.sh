#!/usr/bin/env bash
# Check and calibrate a robot's ears, and judge the result on a recorded run: tune_my_ears.sh TAKES/ BAG OUT/
# TAKES holds recordings of white noise, and an index.csv with file, azimuth_deg and distance_m.
set -euo pipefail
takes=$1 bag=$2 out=$3

recordings=("$takes"/*.wav)
soundseek doctor "${recordings[0]}"
soundseek calibrate fit "$takes" --out "$out/ears.safetensors"
soundseek gap "$takes" --out "$out/errors.json" --plot "$out/errors.png"
soundseek replay "$bag" --calibration "$out/ears.safetensors" --band-errors "$out/errors.json" \
  --strategy all adaptive --report "$out/report.html"
