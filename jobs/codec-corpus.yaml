# yaml-language-server: $schema=../schemas/job.schema.json
# Inputs for testing an image codec: odd sizes x depths x patterns x formats, 480 files.
matrix:
  size: [[1, 1], [7, 3], [17, 33], [255, 257], [1023, 65]]
  type: [gray, rgb]
  maxval: [1, 255, 1023, 65535]
  ext: [png, pnm]
x-canvas: &canvas {size: size, type: type, maxval: maxval}
ops:
  - {id: ramp, op: gradient, <<: *canvas, kind: corners, colors: [black, red, blue, white]}
  - {id: rings, op: zone-plate, <<: *canvas}
  - {id: bars, op: bars, <<: *canvas}
  - {id: checker, op: checker, <<: *canvas, cell: 4}
  - {id: noise, op: noise, <<: *canvas, seed: 1}
  - {id: flat, op: fill, <<: *canvas, color: steelblue}
sinks:
  - {input: ramp, path: "ramp/{size}_{type}_{maxval}.{ext}"}
  - {input: rings, path: "rings/{size}_{type}_{maxval}.{ext}"}
  - {input: bars, path: "bars/{size}_{type}_{maxval}.{ext}"}
  - {input: checker, path: "checker/{size}_{type}_{maxval}.{ext}"}
  - {input: noise, path: "noise/{size}_{type}_{maxval}.{ext}"}
  - {input: flat, path: "flat/{size}_{type}_{maxval}.{ext}"}
