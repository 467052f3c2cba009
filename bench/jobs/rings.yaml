# 1080p zone plates.
count: 1000
params: {w: 1920, h: 1080, type: rgb, maxval: 255, ext: pnm}
ops:
  - {op: zone-plate, size: [w, h], type: type, maxval: maxval, frequency: 0.5 - index % 100 / 1000}
sinks:
  - path: "{index:05}.{ext}"
