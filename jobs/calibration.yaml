# yaml-language-server: $schema=../schemas/job.schema.json
# A 10 x 7 chessboard seen through a distorting lens, with its true inner corners.
version: 2
count: 20
ops:
  - {op: fill, size: [640, 480], type: gray, color: white}
  - op: group
    label: board
    keypoints: "[[k % 9 + 1, k // 9 + 1] for k in range(54)]"
    transform:
      from: [[0, 0], [10, 0], [10, 7], [0, 7]]
      to: "[p + [uniform(-40, 40), uniform(-30, 30)] for p in [[130, 100], [510, 100], [510, 380], [130, 380]]]"
    ops:
      - {op: rect, repeat: 70, when: "(i % 10 + i // 10) % 2 == 0", center: [i % 10 + 0.5, i // 10 + 0.5], extent: 1, color: black, antialias: true}
  - {op: warp, lens: {focal: 500, center: [319.5, 239.5], k1: -0.2, k2: 0.05}, outside: white}
  - {op: blur, sigma: 1}
sinks: [{path: "{index:02}.png"}, {path: "{index:02}.json", labels: objects}]
