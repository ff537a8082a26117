#!/bin/sh
# Makes the built-in face detectors again, in host-trainer/models.
# usage: train_face_model.sh FREE, which is as prepare_faces.py takes it. TINYVOTE names another program.
set -eu
free=${1:?give the folder that holds the archives of faces and backgrounds}
tools=$(dirname "$0")
crops=$(mktemp -d)
trap 'rm -rf "$crops"' EXIT

train() {
  "${TINYVOTE:-tinyvote}" train-detector --name face --mirror \
    --backgrounds "$crops/backgrounds" \
    --terms "Trained on FairFace (K. Karkkainen and J. Joo, CC BY 4.0) and on CC BY 2.0, CC0 and public-domain pictures, whose stated terms allow commercial use with credit. See tinyvote's docs/face-model.md." \
    "$@"
}

"$tools/prepare_faces.py" "$free" "$crops"
train --boxes "$crops/faces.csv" --backgrounds "$crops/further" --backgrounds "$crops/look-alikes" \
  --verifier cnn --window 16x20 --tilt 45 --effort 3 --seed 1 --recall 0.92 \
  -o "$crops/face.tvm"
# Crops hold too few backgrounds to set this. It is the least that leaves the samples' portrait one box.
"${TINYVOTE:-tinyvote}" threshold "$crops/face.tvm" 0.35 -o "$tools/../host-trainer/models/face.tvm"
train --boxes "$crops/frontal.csv" --window 15x20 --sparse --budget 3 --verifier mlp \
  -o "$tools/../host-trainer/models/face-fast.tvm"
