# 1080p radial gradients.
count: 1000
params: {w: 1920, h: 1080, type: rgb, maxval: 255, ext: pnm}
ops:
  - op: gradient
    kind: radial
    size: [w, h]
    type: type
    maxval: maxval
    center: [w / 2 + index % 100, h / 2]
    radius: 1100
    colors: [navy, orange]
sinks:
  - path: "{index:05}.{ext}"
