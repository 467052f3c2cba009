# yaml-language-server: $schema=../schemas/job.schema.json
# A small corpus to regenerate every night: the same job always gives the same SHA256SUMS.
# docs/nightly-and-clusters.md shows how to keep its manifest and detect drift.
seed: 2026
matrix:
  size: [[320, 240], [641, 479]]
  maxval: [255, 1023]
count: 10
ops:
  - {id: bars, op: bars, size: size, maxval: maxval}
  - id: scratches
    op: line
    repeat: 30
    from: ["randrange(size[0])", "randrange(size[1])"]
    to: ["randrange(size[0])", "randrange(size[1])"]
    color: choice(white, black)
  - {id: stamp, op: text, text: "#{index:03} {size}", at: [8, 8], scale: 3, color: black}
sinks:
  - path: "{size}/{maxval}/card_{index:03}.ppm.gz"
