# Benchmark: antialiased outlines of 1,000 polygons and 1,000 turned ellipses.
version: 2
count: 2000
params: {side: 1024}
ops:
  - {op: fill, size: [side, side], color: gray}
  - op: polygon
    repeat: 1000
    center: ["uniform(0, side)", "uniform(0, side)"]
    radius: uniform(8, 64)
    sides: randrange(3, 9)
    angle: uniform(0, 360)
    width: 3
    color: [randrange(256), randrange(256), randrange(256)]
    antialias: true
  - op: ellipse
    repeat: 1000
    center: ["uniform(0, side)", "uniform(0, side)"]
    radius: ["uniform(8, 64)", "uniform(8, 64)"]
    angle: uniform(0, 360)
    width: 3
    color: [randrange(256), randrange(256), randrange(256)]
    antialias: true
sinks:
  - path: "{index:05}.ppm"
