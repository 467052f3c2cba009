# yaml-language-server: $schema=../schemas/job.schema.json
# Training data for a corner detector: quadrilaterals drawn large, blurred and shrunk.
# Each label's `points` are the corners in the large image; in the small one, x is (x + 0.5) / scale - 0.5.
count: 100
params: {w: 160, h: 120, scale: 4}
ops:
  - {id: wall, op: gradient, size: [w * scale, h * scale], type: gray, colors: [randrange(90), randrange(90)]}
  - id: quads
    op: polygon
    repeat: randrange(2, 5)
    let:
      x: uniform(0.2, 0.8) * w * scale
      y: uniform(0.25, 0.75) * h * scale
      r: uniform(0.1, 0.25) * h * scale
      a: uniform(0, 360)
      b: a + uniform(60, 120)
      c: b + uniform(60, 120)
      d: (c + a + 360) / 2
    points:
      - [x + r * cos(a), y + r * sin(a)]
      - [x + r * cos(b), y + r * sin(b)]
      - [x + r * cos(c), y + r * sin(c)]
      - [x + r * cos(d), y + r * sin(d)]
    color: randrange(120, 256)
    label: quad
  - {op: blur, sigma: "uniform(1, 4)"}
  - {op: resize, to: [w, h]}
  - {op: noise, kind: gaussian, amount: 4}
sinks:
  - path: "{index:05}.png"
  - {path: "masks/{index:05}.png", field: instances}   # tells which corners another shape hides
  - path: labels.jsonl
