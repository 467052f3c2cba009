# yaml-language-server: $schema=../schemas/job.schema.json
# Dead leaves of mixed shapes, each cut from a texture.
# The pictures in textures/ come from inputs.yaml.
version: 2
count: 1000
ops:
  - op: one-of
    size: 256
    repeat: 3000
    let:
      r: 1 / sqrt(uniform(1 / 100 ** 2, 1 / 6 ** 2))
      spot: ["uniform(0, 256)", "uniform(0, 256)"]
      cloth: choice(files('textures/*.png'))
    ops:
      - {op: ellipse, center: spot, radius: r, image: "{cloth}", offset: spot}
      - {op: rect, center: spot, extent: 1.4 * r, angle: "uniform(0, 90)", image: "{cloth}", offset: spot}
sinks: [{path: "{index:04}.png"}]
