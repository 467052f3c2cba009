#!/usr/bin/env python3
"""Seeded random jobs of scenes, formulas, warps and labels, in both versions. They read pin_kit's inputs.

usage: tests/pins/scene_jobs.py FOLDER FIRST_SEED COUNT
"""

import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

CLASSES = ["cat", "dog", "big bird"]
PICTURES = ["rgb8.ppm", "gray16.png", "bit.pbm", "rgba8.png", "graya16.pam", "photo.jpg"]
FONT = "inputs/letters.otf"
BLEND_MODES = ["normal", "add", "subtract", "multiply", "screen", "darken", "lighten", "difference"]


@dataclass(frozen=True)
class Image:
    id: str
    width: int
    height: int
    type: str = "rgb"
    maxval: int = 255
    alpha: bool = False


class SceneJob(Random):
    """Builds a job op by op, and knows each op's image so that the next one fits."""

    def __init__(self, seed):
        super().__init__(seed)
        self.ops, self.images, self.name_count = [], [], 0

    def one(self, *options):
        return self.choice(options)

    def maybe(self, chance, **fields):
        return fields if self.random() < chance else {}

    def number(self, low, high):
        """A constant, or an expression that stays within the same bounds."""
        a, b = sorted(round(self.uniform(low, high), self.one(0, 1, 3)) for _ in range(2))
        a, b = max(a, low), min(max(b, a, low), high)
        return self.one(
            a,
            b,
            f"uniform({low}, {high})",
            f"uniform({low}, {high})",
            f"clamp(normal({a}, {b - a + 1}), {low}, {high})",
            f"({a} if randrange(3) & 1 else {b})",
            f"choice([{a}, {b}, {low}], weights=[3, 2, 1])",
            f"mix({low}, {high}, sum([uniform(0, 0.25) for k in range(4)]))",
            f"mix({a}, {b}, case.part)",
        )

    def point(self, image):
        return [self.number(-2 - side // 10, 2 + side * 11 // 10) for side in (image.width, image.height)]

    def color(self, image):
        if image.type == "bit":
            return self.one(0, 1, "randrange(2)")
        sample = f"uniform(-9, {image.maxval + 9})"
        return self.one("teal", "ink", "#ff634780", "transparent", sample, *[[sample] * 3, [sample] * 4] * 2)

    def transform(self, image, bends):
        """Only a shape that lies near the image is sure to be in front of a perspective's camera."""
        w, h = image.width, image.height
        corners = [[0, 0], [w, 0], [w, h], [0, h]]
        nudged = [[round(x + w * self.uniform(-0.05, 0.05), 2), y + h * self.one(0, 0.03)] for x, y in corners]
        turn = (
            self.maybe(0.6, angle=self.one(90, 180, self.number(-180, 180)))
            | self.maybe(0.6, scale=self.one(self.number(0.3, 1.6), [-1, self.number(0.5, 1.5)]))
            | self.maybe(0.5, move=[self.number(-9, 9), self.number(-9, 9)])
        )
        flat = [{"about": [w / 2, h / 2]} | turn] * 3 + [{"matrix": [[1, self.number(-0.4, 0.4), 2], [0.1, 0.9, -1]]}]
        bent = [{"matrix": [[1, 0.1, 0], [0, 1, 3], [0.02 / max(w, h), 0.01 / max(w, h), 1]]}]
        if min(w, h) > max(w, h, 40) / 2:
            bent.append({"from": corners, "to": nudged})
        return self.choice(flat + bent if bends else flat)

    def path_data(self, image):
        def place():
            return f"{self.uniform(0, image.width):.2f} {self.uniform(0, image.height):.1f}"

        steps = [
            lambda: f"L{place()}",
            lambda: f"C{place()} {place()} {place()} S{place()},{place()}",
            lambda: f"Q{place()} {place()} t3-4",
            lambda: f"A{self.randint(3, 30)} {self.randint(3, 30)} 20 {self.one('0 1', '1 0')} {place()}",
            lambda: "h9v-7.5",
            lambda: f"Z M{place()} l5 9",
        ]
        return " ".join([f"M{place()}", *(self.choice(steps)() for _ in range(self.randint(2, 5))), self.one("", "Z")])

    def picture(self):
        sources = [{"source": image.id} for image in self.images[-2:]]
        return self.choice([*sources, {"image": f"inputs/{self.choice(PICTURES)}"}, {"image": "{photo}"}])

    def geometry(self, image):
        reach = max(4, min(image.width, image.height) // 3)
        center, angle = {"center": self.point(image)}, self.maybe(0.5, angle=self.number(0, 360))
        length, width = self.number(1, reach), self.maybe(0.3, width=self.number(0.5, 5))
        star = f"[{self.randint(0, image.width)}, {self.randint(0, image.height)}] + uniform(1, {reach})"
        kind = self.one("line", "rect", "ellipse", "polygon", "star", "path", "path", "text", "font", "paste", "paste")
        match kind:
            case "line":
                thin = {"algorithm": self.one("midpoint", "slope"), "antialias": False}
                return {"op": kind, "from": self.point(image), "to": self.point(image)} | (width or thin)
            case "rect" | "ellipse":
                key = "extent" if kind == "rect" else "radius"
                return {"op": kind, key: [length, self.number(1, reach)]} | center | angle | width
            case "polygon":
                return {"op": kind, "radius": length, "sides": self.randint(3, 9)} | center | angle | width
            case "star":
                return {"op": "polygon", "points": f"[{star} * [cos(50 * k), sin(50 * k)] for k in range(7)]"} | width
            case "path":
                return {"op": kind, "d": self.path_data(image), "rule": self.one("nonzero", "evenodd")} | width
            case "text" | "font":
                size = {"font": FONT, "height": self.number(4, 30)} if kind == "font" else {"scale": self.one(1, 1.5)}
                words = {"text": self.one("{word}", "ab\ncab"), "align": self.one("left", "center", "right")}
                return {"op": "text", "at": self.point(image)} | words | size
        fitted = {"extent": [length, reach], "fit": self.one("contain", "cover")}
        size = self.one(fitted, fitted, {"scale": self.number(0.1, 0.7)}, {"scale": [-0.5, 0.25]}, {})
        return {"op": kind} | self.picture() | self.one(center, center, {}) | angle | size

    def shape(self, image, depth=0):
        if depth < 2 and self.random() < 0.35:
            self.name_count += 1
            name = f"shift{self.name_count}"
            members = [self.shape(image, depth + 1) for _ in range(self.randint(1, 3))]
            op = {"op": self.one("group", "one-of"), "let": {name: self.number(-5, 5)}, "ops": members}
            if "transform" not in members[0]:
                members[0]["transform"] = {"move": [name, 0]}
            if op["op"] == "one-of":
                op |= self.maybe(0.5, weights=[self.randint(1, 3) for _ in members]) | self.maybe(0.2, pick="case.part")
        else:
            op = self.geometry(image)
        if op["op"] != "paste":
            tiled = self.picture() | self.maybe(0.5, offset=self.point(image))
            op |= self.one({"color": self.color(image)}, {"color": self.color(image)}, {}, tiled)
        if self.random() < (0.3 if depth else 0.75):
            few = depth or image.height > 100 or "ops" in op
            op["repeat"] = self.one(3, "randrange(5)") if few else self.one(3, 10, 25, "randrange(9)")
            limits = self.one({"overlap": 0}, {"overlap": 0.3, "outside": 0.2}, {"distance": 9})
            op |= self.maybe(0.35, avoid=limits | {"tries": self.one(1, 4, 12)})
        if self.random() < 0.55:
            op |= {"label": f"choice({CLASSES})"} | self.maybe(0.2, keypoints=[self.point(image), [1, 2]])
        return (
            self.maybe(0.6, antialias=True)
            | op
            | self.maybe(0.3, opacity=self.number(0, 1))
            | self.maybe(0.15, when="uniform(0, 1) < 0.7 or index == 1")
            | self.maybe(0.35, transform=self.transform(image, bends=depth == 0 and op["op"] in ("rect", "ellipse")))
            | self.maybe(0.1, per=self.one([], ["count"], ["case"], ["index"]))
        )

    def term(self, depth, names):
        if depth == 0 or self.random() < 0.15:
            return self.one(*names, "uniform(0, 9)", str(round(self.uniform(0, 40), 2)))
        a, b, c = (self.term(depth - 1, names) for _ in range(3))
        return self.one(
            f"({a} {self.one('+', '-', '*', '%', '//')} (1 + abs({b})))",
            f"({a} / (x - 3))",
            f"99 * {self.one('sin', 'cos', 'tan')}({a} + x)",
            f"{self.one('sqrt', 'log', 'floor', 'round')}({a} + y)",
            f"exp((x - {a}) / 99)",
            f"{self.one('atan2', 'hypot', 'min', 'max')}({a}, {b} - y)",
            f"({a} if {b} < {c} and not x > y else {c})",
            f"xor(floor({a} + x), floor(y))",
            f"(floor({a} + y) >> 2 & 31)",
            f"80 * perlin(x / 9, {a} / 30)",
            f"[3, 200, 77][floor({a} + x) % 4]",
        )

    def formula(self, image, launched):
        names = ["x", "y", "width", "height", *(["thread_x", "thread_y", "block_x", "block_y", "warp"] * launched)]
        if self.images:
            source = self.choice(self.images)
            first = "[0]" if source.type == "rgb" or source.alpha else ""
            names.append(f"sample({source.id}, y * 0.7, x - 1.5){first}")
        level = f"abs({self.term(2, [*names, 'u'])}) * {image.maxval / 255:.4f}"
        color = self.one(level, f"0.5 * pixel + {level}", [level, "u", "x + y", *["x * y"] * image.alpha])
        return {"op": "formula", "let": {"u": self.term(2, names)}, "color": color} | self.maybe(0.2, samples=2)

    def layout(self):
        kind = self.one(*["rgb"] * 7, "gray", "gray", "gray", "bit")
        if kind == "bit":
            return {"type": kind, "maxval": 1, "alpha": False}
        return {"type": kind, "maxval": self.one(255, 255, 255, 65535, 1023, 100), "alpha": self.random() < 0.4}

    def size(self):
        """The tall ones take several chunks, and several bands under a small budget."""
        small = [self.randint(20, 130), self.randint(20, 100)]
        return self.one(small, small, small, small, [self.randint(1, 9), 33], [self.randint(150, 200), 600])

    def pattern(self, image):
        colors = [self.color(image) for _ in range(self.randint(2, 3))]
        ramp = {"kind": self.one("linear", "radial"), "colors": colors, "stops": [0.1, 0.6, 0.9][: len(colors)]}
        corners = {"kind": "corners", "colors": (colors * 2)[:4]}
        return self.one(
            {"op": "fill", "color": colors[0]},
            {"op": "gradient"} | ramp,
            {"op": "gradient"} | self.one(corners, {"kind": "axes"}),
            {"op": "checker", "colors": colors, "cell": self.randint(1, 9)},
            {"op": "noise", "kind": self.one("uniform", "gaussian")} | self.maybe(0.5, amount=image.maxval / 3),
            {"op": "zone-plate", "frequency": self.number(0, 1)},
            {"op": "bars", "kind": self.one("smpte", "ebu")},
        )

    def warp(self, image):
        lens = {"k1": self.number(-0.4, 0.4)} | self.maybe(0.5, k2=0.05, p1=0.01, p2=-0.02, k3=0.01, focal=[90, 100])
        fields = self.one({"lens": lens | self.maybe(0.3, center=self.point(image))}, {}, {})
        fields |= self.maybe(0.7 if fields else 1, transform=self.transform(image, bends=True))
        return {"op": "warp"} | fields | self.maybe(0.7, outside=self.one("clamp", "wrap", self.color(image)))

    def convert(self, image):
        layout = self.layout()
        op = {"op": "convert"} | layout
        if image.alpha and not layout["alpha"]:
            op |= self.maybe(0.5, background="teal")
        if "bit" not in (image.type, layout["type"]):
            op |= self.maybe(0.5, transfer=self.one("srgb", "linear"))
        return op, replace(image, **layout)

    def start(self, launched):
        if self.random() < 0.15:
            picture = {"op": "image", "path": "inputs/rgba8.png", "background": "ink"}
            jpeg = {"op": "image", "path": "inputs/photo.jpg"}
            self.add(self.one(picture, picture | {"path": "inputs/graya16.pam"}, jpeg), None)
            self.add({"op": "resize", "to": (size := self.size())}, None)
            return {"op": "convert"} | (layout := self.layout()), Image("", *size, **layout)
        size, layout = self.size(), self.layout()
        image = Image("", *size, **layout)
        op = self.one(self.pattern(image), self.pattern(image), self.shape(image), self.formula(image, launched))
        return op | {"size": size} | layout, image

    def step(self, launched):
        """An op, and the image that it makes."""
        image = self.images[-1] if self.random() < 0.85 else self.choice(self.images)
        reads = {"input": image.id}
        twins = [other.id for other in self.images if replace(other, id=image.id, alpha=image.alpha) == image]
        match self.one(*["shape"] * 7, "warp", "warp", "formula", "convert", "resize", "blur", "blend", "pattern"):
            case "shape":
                return self.shape(image) | reads, image
            case "warp":
                size = self.one(self.size(), [image.width, image.height], [image.width, image.height])
                return self.warp(image) | reads | {"to": size}, replace(image, width=size[0], height=size[1])
            case "formula":
                return self.formula(image, launched) | reads, image
            case "convert":
                op, made = self.convert(image)
                return op | reads, made
            case "resize":
                op = {"op": "resize", "to": (size := self.size()), "filter": self.one("nearest", "box", "bilinear")}
                return op | reads, replace(image, width=size[0], height=size[1])
            case "blur":
                return {"op": "blur", "sigma": self.number(0, 3)} | reads, image
            case "blend":
                fields = {"mode": self.choice(BLEND_MODES), "opacity": self.one(1, self.number(0, 1))}
                return {"op": "blend", "inputs": [image.id, self.choice(twins)]} | fields, image
        return self.pattern(image) | reads, image

    def add(self, op, image):
        name = f"n{len(self.ops)}"
        self.ops.append({"id": name} | op)
        if image:
            self.images.append(replace(image, id=name))

    def sinks(self, image, stem, group):
        opaque = ["png", "pam", "pam.gz", "npy", "npy.gz", "ppm", "pnm.gz"]
        first = {"path": f"{stem}.{self.choice(opaque[:5] if image.alpha else opaque)}"}
        if first["path"].endswith(("ppm", "pnm.gz")):
            first |= self.maybe(0.5, ascii=True, layout=self.one("wrapped", "rows"))
        visible = self.maybe(0.4, min_visible=0.4)
        video = {"chroma": self.one(420, 444, "mono"), "range": self.one("limited", "full"), "fps": "30000 / 1001"}
        others = [
            {"path": f"{stem}.again.png", "compression": "fast"},
            {"path": f"{stem}.objects.{self.one('png', 'npy')}", "field": "objects"},
            {"path": f"{stem}.classes.{self.one('png', 'pgm.gz')}", "field": "classes"},
            {"path": f"{stem}.instances.png", "field": "instances"},
            {"path": f"{stem}.json", "labels": self.one("objects", "objects", "shapes")},
            {"path": f"{stem}.txt", "labels": "yolo"} | visible,
            {"path": f"{group}.jsonl{self.one('', '.gz')}", "labels": "objects"} | visible,
            {"path": f"{group}.coco.json", "labels": "coco", "images": first["path"]} | visible,
        ]
        if not image.alpha and self.random() < 0.4:
            others = [{"path": f"{group}.y4m"} | video, *self.sample(others, 3)]
        return [sink | {"input": image.id} for sink in [first, *self.sample(others, self.randint(1, 4))]]

    def job(self):
        for place in range(self.randint(3, 9)):
            launched = self.random() < 0.1
            op, image = self.step(launched) if place and self.random() < 0.95 else self.start(launched)
            if "inputs" in op or ("input" in op and image in self.images):
                op |= self.maybe(0.15, when="index != 1")
            launch = {"block": self.one([8, 4], [33, 3], 64)} | self.maybe(0.3, grid=[3, 9], partial=True)
            self.add(op | ({"launch": launch} if launched else {}), image)
        items = self.one({"count": self.randint(1, 3)}, {"splits": {"train": 2, "val": 1}})
        group = "{split}" if "splits" in items and self.random() < 0.7 else "all"
        sinks = self.sinks(self.images[-1], "{index:02}", group)
        if len(self.images) > 1 and self.random() < 0.5:
            sinks += self.sinks(self.choice(self.images[:-1]), "{index:02}.early", f"{group}.early")[:2]
        # So that a later op cannot hide what an earlier one did.
        sinks += [{"input": image.id, "path": f"{{index:02}}.{image.id}.png"} for image in self.images[-3::-2]]
        if self.random() < 0.2:
            self.add({"op": "index-dump", "size": [13, 7], "launch": {"block": [8, 6]}}, None)
            sinks.append({"path": f"{{index:02}}.warps.{self.one('png', 'csv', 'txt')}", "field": "warp"})
            sinks.append({"path": "{index:02}.map.png", "field": self.one("block", "thread", "xy"), "idle": True})
        rows = [{"name": "low", "part": 0.25}, {"name": "high", "part": 1}]
        matrix = {"case": rows} | self.maybe(0.5, exclude=[{"case": {"name": "high"}}])
        params = {
            "ink": "choice([gold, crimson, navy], weights=[1, 2, 3])",
            "photo": "choice(files('inputs/rgb*8.p*'))",
            "word": "choice(lines('inputs/words.txt'))",
            "facts": f"[stem(photo), folder(photo), image_size(photo), text_width(word, '{FONT}', 10)]",
            "typed": self.one("007", "3.10"),
        }
        return (
            {"version": self.one(1, 2), "seed": self.getrandbits(40), "classes": CLASSES}
            | items
            | {"matrix": matrix, "params": params, "ops": self.ops, "sinks": sinks}
            | self.maybe(0.3, per=self.one([], ["count"], ["case"], ["index"]))
            | self.maybe(0.2, archive={"path": f"{group}-{{shard}}.tar", "items": 2})
        )


def scene_job(seed):
    return SceneJob(seed).job()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    for number in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
        (Path(sys.argv[1]) / f"scene-{number:03}.yaml").write_text(json.dumps(scene_job(number)))
