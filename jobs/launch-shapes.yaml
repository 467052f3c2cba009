# yaml-language-server: $schema=../schemas/job.schema.json
# A lesson: how a grid of 8 x 4 blocks covers an image. Compare the pictures with `render plan` on this job,
# and ask about a pixel with `render explain jobs/launch-shapes.yaml 19,9`.
ops:
  # 3 x 3 blocks are exactly 24 x 12 threads: one per pixel, and none idle.
  - {id: exact, op: index-dump, size: [24, 12], launch: {grid: [3, 3], block: [8, 4]}}
  # The same grid hangs over a smaller image: the last blocks are cut, and 88 threads find no pixel.
  - {id: overhang, op: index-dump, size: [20, 10], launch: {grid: [3, 3], block: [8, 4]}}
  # Too few blocks leave pixels that no thread reaches. Without `partial` this is an error.
  - {id: short, op: index-dump, size: [20, 10], launch: {grid: [2, 2], block: [8, 4], partial: true}}
sinks:
  - {input: exact, field: block, path: exact.png}
  - {input: overhang, field: thread, path: overhang.png}
  - {input: short, field: block, path: short.png}
  - {input: short, field: thread, path: short.txt}
