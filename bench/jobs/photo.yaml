# A photo-like 1080p image: blurred discs with grain.
version: 2
ops:
  - {op: fill, size: [1920, 1080], color: gray}
  - op: ellipse
    repeat: 40000
    center: ["uniform(0, 1920)", "uniform(0, 1080)"]
    radius: 1 / sqrt(uniform(1 / 100 ** 2, 1 / 4 ** 2))
    color: [randrange(256), randrange(256), randrange(256)]
  - {op: blur, sigma: 1.5}
  - {op: noise, kind: gaussian, amount: 2}
sinks:
  - path: photo.ppm
