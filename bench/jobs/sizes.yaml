# Content on which the size of `compression: fast` is judged, beside libpng and zlib at level 6.
version: 2
params: {ext: png}
x-hd: &hd {size: [1920, 1080]}
x-ramp: &ramp {op: gradient, maxval: 65535, colors: [navy, orange]}
ops:
  - {id: wide, <<: *ramp, size: [7680, 256], to: [7679, 0]}
  - {id: level, <<: [*ramp, *hd], to: [1919, 0]}
  - {id: slanted, <<: [*ramp, *hd], to: [1919, 1079]}
  - {id: radial, op: gradient, <<: *hd, kind: radial, colors: [navy, orange]}
  - {id: fine, op: checker, <<: *hd, cell: 3, colors: [red, teal, gold, navy, white]}
  - {id: coarse, op: checker, <<: *hd, cell: 32}
  - {id: rings, op: zone-plate, <<: *hd}
  - {op: fill, size: [720, 300], color: white}
  - {id: words, op: text, repeat: 30, at: [2, 10 * i], color: black, text: "Line {i}: a chunk is as many whole rows as fit, and it may match into the rows above it."}
  - {op: fill, size: 512, color: gray}
  - op: ellipse
    repeat: 5000
    center: ["uniform(0, 512)", "uniform(0, 512)"]
    radius: 1 / sqrt(uniform(1 / 100 ** 2, 1 / 4 ** 2))
    color: [randrange(256), randrange(256), randrange(256)]
  - {id: soft, op: blur, sigma: 1.5}
  - {id: grainy, op: noise, kind: gaussian, amount: 2}
sinks:
  - {input: wide, path: "wide.{ext}"}
  - {input: level, path: "level.{ext}"}
  - {input: slanted, path: "slanted.{ext}"}
  - {input: radial, path: "radial.{ext}"}
  - {input: fine, path: "fine.{ext}"}
  - {input: coarse, path: "coarse.{ext}"}
  - {input: rings, path: "rings.{ext}"}
  - {input: words, path: "words.{ext}"}
  - {input: soft, path: "soft.{ext}"}
  - {input: grainy, path: "grainy.{ext}"}
