# yaml-language-server: $schema=../schemas/job.schema.json
# Word images for text recognition.
# The fonts are those of the package fonts-dejavu-core, and of fonts-dejavu-extra where that is installed.
version: 2
count: 100000
archive: {path: "words-{shard:02}.tar"}
params:
  word: choice(lines('words.txt'))
  face: choice(files('/usr/share/fonts/truetype/dejavu/*.ttf'))
  w: ceil(text_width(word, face, 32)) + 16
ops:
  - {op: noise, size: [w, 48], type: gray, kind: gaussian, amount: 6}
  - op: text
    text: "{word}"
    font: "{face}"
    height: 32
    at: [8, 35]
    color: black
    antialias: true
    label: word
    transform: {angle: "uniform(-2, 2)", about: [w / 2, 24]}
  - {op: blur, sigma: "uniform(0, 1.2)"}
sinks: [{path: "{index:06}.png"}, {path: "{index:06}.json", labels: objects}]
