# The sine star of jobs/charts.yaml at 1080p, with a phase for each item.
version: 2
count: 1000
ops:
  - op: formula
    size: [1920, 1080]
    type: gray
    let: {u: x - 959.5, v: y - 539.5}
    color: 127.5 + 127.5 * sin(72 * atan2(v, u) + index)
sinks:
  - path: "{index:05}.pgm"
