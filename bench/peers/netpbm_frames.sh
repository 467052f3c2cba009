#!/usr/bin/env bash
# The work of frames.yaml with netpbm and gzip, a pipeline per core.
# usage: netpbm_frames.sh FOLDER COUNT
set -euo pipefail

strokes() {
    awk -v seed="$1" 'function below(n) { return int(rand() * n) }
        BEGIN {
            srand(seed + 1)
            for (i = 0; i < 200; i++)
                printf "setcolor rgb:%02x/%02x/%02x; line %d %d %d %d;\n", below(256), below(256), below(256),
                    below(1920), below(1080), below(1920), below(1080)
        }'
}

frame() {
    set -o pipefail
    pamgradient rgb:00/ff/00 rgb:00/ff/ff rgb:ff/00/00 rgb:ff/00/ff 1920 1080 |
        ppmdraw -script="$(strokes "$1")" | gzip -1 | tee "frame_$1.ppm.gz" | sha256sum |
        sed "s/-\$/frame_$1.ppm.gz/"
}

export -f strokes frame
cd "$1"
# shellcheck disable=SC2016 # the inner shell expands $1
seq 0 $(($2 - 1)) | xargs -P "$(nproc)" -n 1 bash -c 'frame "$1"' frame >SHA256SUMS
