"""convert's transfer curves."""

import numpy as np
import pytest
from alpha_cases import images, random_image, save
from pixel_cases import pictures

from reference.optics import srgb_decoded, srgb_encoded

CURVES = {"srgb": srgb_encoded, "linear": srgb_decoded}


def every_level(maxval):
    ramp = {"op": "gradient", "type": "gray", "colors": ["black", "white"]}
    return ramp | {"size": [maxval + 1, 1], "to": [maxval, 0], "maxval": maxval}


@pytest.mark.parametrize("name", CURVES)
def test_every_level_follows_the_curve(render, name):
    depths = [(old, new) for old in (1, 255, 1023, 65535) for new in (3, 255, 65535)]
    cases = [[every_level(old), {"op": "convert", "transfer": name, "maxval": new}] for old, new in depths]
    for (old, new), picture in zip(depths, pictures(render, cases), strict=True):
        assert abs(picture.samples.ravel() - new * CURVES[name](np.arange(old + 1) / old)).max() <= 0.5 + 1e-9


def test_half_the_light_is_code_188_and_8_bits_survive_16_of_linear(render):
    encode = {"op": "convert", "transfer": "srgb", "maxval": 255}
    half = {"op": "fill", "size": 1, "type": "gray", "maxval": 2, "color": 1}
    there_and_back = [every_level(255), {"op": "convert", "transfer": "linear", "maxval": 65535}, encode]
    gray, ramp = pictures(render, [[half, encode], there_and_back])
    assert gray.samples.item() == 188
    assert ramp.samples.ravel().tolist() == list(range(256))


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("maxval", [255, 65535])
def test_alpha_is_left_alone_and_gray_is_the_luma_of_the_result(render, name, maxval):
    image = random_image(1, [31, 9], maxval)
    read = {"op": "image", "path": save(render, "in.pam", image, maxval)}
    convert = {"op": "convert", "transfer": name}
    rgb, gray = images(render, [[read, convert], [read, convert | {"type": "gray"}]])
    expected = CURVES[name](image[..., :3])
    assert abs(rgb[..., :3] - expected).max() <= 0.5001 / maxval
    assert abs(gray[..., 0] - expected @ [0.299, 0.587, 0.114]).max() <= 1.0001 / maxval
    assert (rgb[..., 3] == image[..., 3]).all() and (gray[..., 3] == image[..., 3]).all()
