# yaml-language-server: $schema=../schemas/job.schema.json
# A detection set: cut-out objects on backgrounds, with COCO and YOLO labels and masks.
# The pictures come from inputs.yaml; put your own in backgrounds/ and objects/CLASS/.
version: 2
splits: {train: 9000, val: 1000}
classes: [bolt, nut, washer]
ops:
  - {op: paste, size: [640, 480], let: {file: "choice(files('backgrounds/*'))"}, image: "{file}", extent: [640, 480], fit: cover}
  - id: parts
    op: paste
    repeat: randrange(3, 9)
    let: {file: "choice(files('objects/*/*.png'))", kind: folder(file)}
    image: "{file}"
    label: kind
    center: ["uniform(0, 640)", "uniform(0, 480)"]
    scale: uniform(0.3, 1)
    angle: uniform(-30, 30)
    avoid: {overlap: 0.5, outside: 0.25}
  - {op: blur, when: "uniform(0, 1) < 0.3", sigma: "uniform(0.5, 2)"}
sinks:
  - path: "images/{split}/{index:05}.png"
  - {path: "masks/{split}/{index:05}.png", field: objects}
  - {path: "labels/{split}/{index:05}.txt", labels: yolo, min_visible: 0.1}
  - {path: "{split}.json", labels: coco, images: "{index:05}.png", min_visible: 0.1}
