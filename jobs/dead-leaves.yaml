# yaml-language-server: $schema=../schemas/job.schema.json
# Dead leaves: discs whose radii follow a power law, which gives the statistics of natural images.
count: 50
params: {side: 512, smallest: 3, largest: 120}
ops:
  - {op: fill, size: [side, side], color: gray}
  - id: leaves
    op: ellipse
    repeat: 30000
    let: {light: "uniform(0.15, 1)"}
    center: ["uniform(0, side)", "uniform(0, side)"]
    radius: 1 / sqrt(uniform(1 / largest ** 2, 1 / smallest ** 2))   # density ~ r^-3
    color: ["round(light * uniform(150, 255))", "round(light * uniform(80, 220))", "round(light * uniform(0, 90))"]
sinks:
  - path: "{index:04}.png"
