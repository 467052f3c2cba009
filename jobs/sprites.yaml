# yaml-language-server: $schema=../schemas/job.schema.json
# One shape per image, over every combination of five factors, in WebDataset shards: 3 x 4 x 8 x 8 x 8 = 6,144 items.
matrix:
  sides: [3, 4, 64]             # a triangle, a square and a disc
  radius: {range: [6, 14, 2]}
  angle: {range: [0, 120, 15]}
  x: {range: [14, 54, 5]}
  y: {range: [14, 54, 5]}
archive: {path: "sprites-{shard:02}.tar", items: 2048}
ops:
  - {op: polygon, size: [64, 64], type: gray, center: [x, y], radius: radius, sides: sides, angle: angle, antialias: true}
sinks:
  - path: "{index:05}.png"
  - path: "{index:05}.json"     # its params are the factors
