# yaml-language-server: $schema=../schemas/job.schema.json
# Six objects that keep their distance, in the manner of Sort-of-CLEVR.
version: 2
splits: {train: 9800, test: 200}
params: {inks: [red, lime, blue, orange, gray, yellow]}
ops:
  - {op: fill, size: 75, color: white}
  - op: one-of
    repeat: 6
    let: {spot: ["randrange(5, 70)", "randrange(5, 70)"], ink: "inks[i]"}
    color: ink
    avoid: {distance: 10}
    ops:
      - {op: rect, center: spot, extent: 11, label: "{ink} square"}
      - {op: ellipse, center: spot, radius: 5.5, label: "{ink} disc"}
sinks: [{path: "{split}/{index:05}.png"}, {path: "{split}.jsonl", labels: objects}]
