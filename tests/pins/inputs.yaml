# The pictures that the random jobs read, besides what is in inputs/: a word list, and a font of three made-up letters.
seed: 1
ops:
  - {id: a, op: noise, size: [97, 61], amount: 255}
  - {id: b, op: noise, size: [300, 333], maxval: 1023, amount: 1023}
  - {id: c, op: noise, size: [65, 130], type: gray, maxval: 65535, amount: 65535}
  - {id: d, op: noise, size: [640, 201], amount: 255}
  - {id: e, op: noise, size: [33, 700], type: gray, maxval: 7, amount: 7}
  - {id: f, op: noise, size: [75, 40], type: bit, amount: 1}
  - {id: g, op: formula, size: [41, 30], alpha: true, color: [6 * x, 8 * y, x * y % 256, "400 - 20 * hypot(x - 20, y - 15)"]}
  - {id: h, op: formula, size: [18, 52], type: gray, maxval: 65535, alpha: true, color: [1200 * y, 4000 * x - 3000]}
sinks:
  - {input: a, path: rgb8.ppm}
  - {input: b, path: rgb10.ppm.gz}
  - {input: c, path: gray16.png}
  - {input: d, path: rgb8.png}
  - {input: e, path: gray7.pgm}
  - {input: f, path: bit.pbm}
  - {input: g, path: rgba8.png}
  - {input: h, path: graya16.pam}
