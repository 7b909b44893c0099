"""Patterns in a folder of images, read as brightness from 0 to 255 on a white background."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nnsweep.declarations.loading import visible_files
from nnsweep.pattern_files.source import Source, check_size, how_to_ignore
from nnsweep.tables.table import format_list

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".pbm", ".pgm", ".ppm"),
)


def read_images(path: Path, ignore: list[str]) -> Source:
    """Read one image, or those of a folder in the order of their names."""
    folder, files = (path, visible_files(path)) if path.is_dir() else (path.parent, [path])
    names = [file.relative_to(folder).as_posix() for file in files]
    images = [name for name in names if Path(name).suffix.lower() in IMAGE_SUFFIXES]
    left_out = [*ignore, *[f"{len(names) - len(images)} other files"] * (images != names)]
    for name in set(ignore) - set(names):
        raise ValueError(f"there is no image {name!r} to ignore, only {format_list(images)}")
    images = [name for name in images if name not in ignore]
    if not images:
        raise ValueError(f"it holds no image: {' '.join(IMAGE_SUFFIXES)}")

    greys = []
    for name in images:
        try:
            with Image.open(folder / name) as image:
                check_size(len(images) * image.width * image.height)
                greys.append(_brightness(image))
                left_out += [f"the later frames of {name}"] * getattr(image, "is_animated", False)
        except (OSError, Image.DecompressionBombError) as error:
            raise ValueError(f"cannot read {name} ({error}); {how_to_ignore(name)}") from error
        if greys[-1].shape != greys[0].shape:
            this, first = ("{1} × {0}".format(*grey.shape) for grey in (greys[-1], greys[0]))
            raise ValueError(
                f"{name} has {this} pixels, but {images[0]} has {first}; "
                "resize the odd one, or add its name to `ignore`"
            )
        if not np.isfinite(greys[-1]).all():
            raise ValueError(f"{name} holds NaN or infinity")
    return Source(np.stack(greys), images, left_out=left_out)


def _brightness(image: Image.Image) -> NDArray:
    if image.mode == "F":  # floating-point pixels have no fixed range to rescale
        return np.asarray(image)
    if image.mode.startswith("I"):  # 16 bits, which Pillow's conversion would clip
        return np.asarray(image, np.float32) / (65535 // 255)
    ground = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(ground, image.convert("RGBA")).convert("L"))
