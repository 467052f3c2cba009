# 1080p frames seen in perspective.
version: 2
count: 1000
params: {w: 1920, h: 1080, type: rgb, maxval: 255, ext: pnm, k1: 0}
ops:
  - {op: checker, size: [w, h], type: type, maxval: maxval, cell: 37, colors: [[index % 256, 40, 90], [200, 180, 20]]}
  - op: warp
    transform: {matrix: [[1.02, 0.08, index % 10 - 40], [-0.05, 1.04, 30], [0.00002, 0.00003, 1]]}
    lens: {k1: k1}
sinks:
  - path: "{index:05}.{ext}"
