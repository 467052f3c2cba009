# Gaussian noise added to 1080p frames.
count: 1000
params: {w: 1920, h: 1080, type: rgb, maxval: 255, ext: pnm, amount: 8}
ops:
  - {op: checker, size: [w, h], type: type, maxval: maxval, cell: 37, colors: [[index % 256, 40, 90], [200, 180, 20]]}
  - {op: noise, kind: gaussian, amount: amount}
sinks:
  - path: "{index:05}.{ext}"
