# yaml-language-server: $schema=../schemas/job.schema.json
# Every combination of five factors, in the manner of dSprites.
version: 2
matrix:
  shape: [square, ellipse, heart]
  scale: [10, 12, 14, 16, 18, 20]
  turn: {range: [0, 360, 9]}
  x: {range: [16, 48]}
  y: {range: [16, 48]}
archive: {path: "factors-{shard:02}.tar", items: 40960}
ops:
  - op: group
    size: 64
    type: gray
    transform: {scale: scale, angle: turn, move: [x, y]}
    ops:
      - {op: rect, when: shape == square, center: [0, 0], extent: 1}
      - {op: ellipse, when: shape == ellipse, center: [0, 0], radius: [0.65, 0.35]}
      - {op: path, when: shape == heart, d: "M0 .5 C-.9 -.1 -.35 -.75 0 -.25 C.35 -.75 .9 -.1 0 .5 Z"}
sinks: [{path: "{index:06}.npy"}, {path: "{index:06}.json"}]
