# 1080p frames resized, by default to a quarter a side.
count: 1000
params: {w: 1920, h: 1080, type: rgb, maxval: 255, ext: pnm, to_w: w // 4, to_h: h // 4, filter: box}
ops:
  - {op: checker, size: [w, h], type: type, maxval: maxval, cell: 37, colors: [[index % 256, 40, 90], [200, 180, 20]]}
  - {op: resize, to: [to_w, to_h], filter: filter}
sinks:
  - path: "{index:05}.{ext}"
