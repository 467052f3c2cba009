# Writes the seeds of the netpbm and manifest targets: every type and netpbm format, a few pixels each.
matrix:
  kind: [[bit, 1], [gray, 9], [gray, 1000], [rgb, 255], [rgb, 65535]]
ops:
  - op: gradient
    size: [9, 2]
    type: kind[0]
    maxval: kind[1]
sinks:
  - {path: "{index}-raw.pnm"}
  - {path: "{index}-plain.pnm", ascii: true}
  - {path: "{index}.pam"}
  - {path: "{index}.pnm.gz"}
  - {path: labels.jsonl}
