# Benchmark: 2,000 antialiased, turned ellipses.
version: 2
count: 2000
params: {side: 1024}
ops:
  - {op: fill, size: [side, side], color: gray}
  - op: ellipse
    repeat: 2000
    center: ["uniform(0, side)", "uniform(0, side)"]
    radius: ["uniform(8, 64)", "uniform(8, 64)"]
    angle: uniform(0, 360)
    color: [randrange(256), randrange(256), randrange(256)]
    antialias: true
sinks:
  - path: "{index:05}.ppm"
