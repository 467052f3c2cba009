# yaml-language-server: $schema=../schemas/job.schema.json
# The pictures that cut-and-paste.yaml and textured-leaves.yaml read. Copies of its three folders lie beside it.
version: 2
count: 3
params: {metal: "[silver, goldenrod, slategray][index]", dark: "[dimgray, saddlebrown, darkslategray][index]"}
x-ink: &ink [randrange(256), randrange(256), randrange(256)]
x-dull: &dull ["randrange(60, 200)", "randrange(60, 200)", "randrange(60, 200)"]
x-part: &part {op: group, size: 160, alpha: true, antialias: true, transform: {move: [79.5, 79.5]}}
ops:
  - {op: gradient, size: [640, 480], kind: corners, colors: [*dull, *dull, *dull, *dull]}
  - {op: rect, repeat: 14, center: [randrange(640), randrange(480)], extent: [randrange(400), randrange(300)], color: *dull, opacity: 0.5}
  - {id: bench, op: line, repeat: 12, from: [0, 40 * i + 20], to: [639, 40 * i + 20], color: black, opacity: 0.25}

  - {id: checks, op: checker, size: 48, cell: 2 * index + 2, colors: [*ink, *ink]}
  - {op: fill, size: 48, color: *ink}
  - {id: dots, op: ellipse, repeat: 36, center: [8 * (i % 6) + 3.5, 8 * (i // 6) + 3.5], radius: index + 1.5, color: white, antialias: true}
  - {op: fill, size: 48, color: *ink}
  - {id: grain, op: noise, kind: gaussian, amount: 20, mono: true}

  - {id: sheen, op: gradient, size: 160, colors: [white, metal, dark], to: [159, 159]}
  - id: bolt
    <<: *part
    size: [160, 64]
    transform: {move: [0, 31.5]}
    offset: [0, -80]
    source: sheen
    ops:
      - {op: rect, center: [14, 0], extent: [26, 60]}
      - {op: rect, center: [92, 0], extent: [132, 28]}
      - {op: line, repeat: 12, from: [70 + 7 * i, -13], to: [74 + 7 * i, 13], width: 2, color: dark}
  - id: nut
    <<: *part
    source: sheen
    offset: [-80, -80]
    ops:
      - {op: path, d: "M78 0L39 68H-39L-78 0L-39-68H39Z M36 0A36 36 0 0 0-36 0A36 36 0 0 0 36 0Z", rule: evenodd}
      - {op: ellipse, center: [0, 0], radius: 39, width: 6, color: dark}
  - id: washer
    <<: *part
    source: sheen
    offset: [-80, -80]
    ops: [{op: ellipse, center: [0, 0], radius: 58 + 3 * index, width: 42 - 6 * index}]
sinks:
  - {input: bench, path: "backgrounds/{index}.png"}
  - {input: checks, path: "textures/checks-{index}.png"}
  - {input: dots, path: "textures/dots-{index}.png"}
  - {input: grain, path: "textures/grain-{index}.png"}
  - {input: bolt, path: "objects/bolt/{index}.png"}
  - {input: nut, path: "objects/nut/{index}.png"}
  - {input: washer, path: "objects/washer/{index}.png"}
