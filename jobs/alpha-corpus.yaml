# yaml-language-server: $schema=../schemas/job.schema.json
# Codec inputs with alpha. A new case changes no other file.
version: 2
matrix:
  case: [{name: dot, size: [1, 1]}, {name: odd, size: [33, 17]}, {name: wide, size: [1023, 65]}]
  type: [gray, rgb]
  maxval: [255, 65535]
  ext: [png, pam]
ops:
  - {op: gradient, size: case.size, type: type, maxval: maxval, alpha: true, kind: corners, colors: [transparent, red, "#0000ff80", white]}
  - {op: ellipse, repeat: 3, center: "case.size * [uniform(0, 1), uniform(0, 1)]", radius: 6, color: gold, opacity: 0.5, antialias: true}
sinks: [{path: "{case.name}_{type}_{maxval}.{ext}"}]
