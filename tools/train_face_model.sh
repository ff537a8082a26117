#!/bin/sh
# Makes the built-in face detector again. Further arguments go to train-detector.
# usage: train_face_model.sh DATA [OPTION...]; OUTPUT names another file, TINYVOTE another program,
# and BUDGET other millions of instructions.
set -eu
data=${1:?give the folder that holds crops/ and negatives/}
shift
tools=$(dirname "$0")
crops=$(mktemp -d)
trap 'rm -rf "$crops"' EXIT

"$tools/prepare_faces.py" "$data" "$crops"
"${TINYVOTE:-tinyvote}" train-detector --name face --budget "${BUDGET:-5.6}" \
  --boxes "$crops/faces.csv" --backgrounds "$data/negatives" \
  --terms "Trained on Caltech 10,000 Web Faces, LFWcrop and web photographs, which are for research only. For a product, retrain on data that you may use." \
  -o "${OUTPUT:-$tools/../host-trainer/models/face.tvm}" "$@"
