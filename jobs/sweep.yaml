# yaml-language-server: $schema=../schemas/job.schema.json
# A tour of sweeps: 2 sizes x 4 turns, less one, x 3 draws of each = 21 items.
seed: 7                         # keys every draw; try --set seed=8
matrix:                         # every combination; the last name varies fastest
  w: [320, 640]
  turn: {range: [0, 360, 90]}
  exclude: [{w: 320, turn: 270}]
count: 3                        # items per combination
params:                         # once per item, and recorded in the manifest
  h: w * 9 // 16
  ink: choice(white, gold, crimson)
ops:
  - {id: sky, op: gradient, size: [w, h]}
  - id: rays                    # no size, so it draws over the op before it
    op: line
    repeat: 20
    let:                        # once per repetition, which i counts
      way: turn + 4 * i
      reach: uniform(0.2, 0.5) * h
    from: [w / 2, h / 2]
    to: [w / 2 + reach * cos(way), h / 2 + reach * sin(way)]
    color: ink
    width: 2
    antialias: true
sinks:
  - path: "{w}/frame_{index:03}.png"
