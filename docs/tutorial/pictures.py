#!/usr/bin/env python3
"""Run the code of the tutorial on generated images, and save what it shows in this folder."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

FOLDER = Path(__file__).parent
TUTORIAL = FOLDER.with_suffix(".md")
SIDE = 96

Picture = NDArray[np.uint8]


def make_images() -> Picture:
    """Draw a disc, a triangle, a cross and a ring, each on a sky of its own colour."""
    y, x = np.mgrid[:SIDE, :SIDE] * 2 - (SIDE - 1)
    radius = x * x + y * y
    shapes = [
        radius < 64**2,
        (2 * abs(x) < y + 68) & (y < 60),
        (np.minimum(abs(x), abs(y)) < 20) & (np.maximum(abs(x), abs(y)) < 68),
        (radius > 40**2) & (radius < 68**2),
    ]
    inks = [(235, 80, 60), (250, 200, 50), (70, 200, 130), (240, 240, 250)]
    skies = [(20, 40, 90), (70, 25, 80), (15, 60, 70), (80, 50, 20)]
    glow = ((y + SIDE) // 3)[..., None]
    layers = zip(shapes, inks, skies, strict=True)
    images = [np.where(shape[..., None], ink, sky + glow) for shape, ink, sky in layers]
    return np.array(images, np.uint8)


def run_tutorial() -> dict[str, Picture]:
    """Give each picture that the tutorial shows, by its name."""
    pictures: dict[str, Picture] = {}

    def show(name: str, picture: NDArray[np.generic]) -> None:
        pictures[name] = picture.astype(np.uint8)

    names = {"images": make_images(), "show": show}
    for code in re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL):
        exec(code, names)
    return pictures


if __name__ == "__main__":
    for name, picture in run_tutorial().items():
        Image.fromarray(picture).save(FOLDER / f"{name}.png", optimize=True)
