# yaml-language-server: $schema=../schemas/job.schema.json
# Corner-detector data in the manner of MagicPoint: one kind of figure an image, with its keypoints.
version: 2
count: 10000
params: {ground: randrange(256)}
x-ink: &ink (ground + randrange(40, 217)) % 256
x-spot: &spot ["uniform(60, 580)", "uniform(60, 420)"]
ops:
  - {op: fill, size: [640, 480], type: gray, color: ground}
  - {op: ellipse, repeat: 100, center: [randrange(640), randrange(480)], radius: randrange(20), color: *ink}
  - {op: blur, sigma: "uniform(6, 20)"}
  - op: one-of
    ops:
      - {op: line, repeat: "randrange(1, 10)", from: *spot, to: *spot, width: 6, color: *ink, label: line, avoid: {overlap: 0}}
      - op: polygon
        repeat: 12
        let: {n: "randrange(3, 6)", r: "uniform(40, 160)", turns: "[(k + uniform(0.2, 0.8)) * 360 / n for k in range(n)]"}
        points: "[r * uniform(0.4, 1) * [cos(a), sin(a)] for a in turns]"
        transform: {move: *spot}
        color: *ink
        label: polygon
        avoid: {overlap: 0, outside: 0}
      - op: group
        let: {n: "randrange(3, 7)"}
        label: board
        keypoints: "[[k % (n + 1), k // (n + 1)] for k in range((n + 1) ** 2)]"
        transform:
          from: [[0, 0], [n, 0], [n, n], [0, n]]
          to: "[p + [uniform(-60, 60), uniform(-50, 50)] for p in [[140, 70], [500, 70], [500, 410], [140, 410]]]"
        ops: [{op: rect, repeat: n * n, center: [i % n + 0.5, i // n + 0.5], extent: 1, color: *ink}]
  - {op: resize, to: [160, 120]}
  - {op: noise, kind: gaussian, amount: 4}
sinks: [{path: "{index:05}.png"}, {path: labels.jsonl, labels: objects}]
