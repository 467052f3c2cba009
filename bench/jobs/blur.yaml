# 1080p frames blurred.
count: 1000
params: {w: 1920, h: 1080, type: rgb, maxval: 255, ext: pnm, sigma: 2}
ops:
  - {op: checker, size: [w, h], type: type, maxval: maxval, cell: 37, colors: [[index % 256, 40, 90], [200, 180, 20]]}
  - {op: blur, sigma: sigma}
sinks:
  - path: "{index:05}.{ext}"
