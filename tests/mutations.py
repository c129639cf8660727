"""Damage images, fonts, models and label files at random, and hand each to the command line.

    python tests/mutations.py [--count 2000] [--first 0]

A case's number is its seed. A case passes when the command ends with status 0, 1 or 2 and no
exception. A crash or a hang ends the run with a stack trace, and leaves the case's files.
"""

import argparse
import contextlib
import faulthandler
import io
import logging
import random
import shutil
import sys
import tempfile
import traceback
import zipfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from font_formats import FORMATS, bitmap
from moving_pictures import write_video
from PIL import Image

from glyphparts.cli import make_app
from glyphparts.errors import GlyphpartsError

HANG_SECONDS = 120
LABELS = "F7K"
KINDS = ("image", "font", "model", "table")
EXTREMES = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff", b"\x80\0", b"\0\x01"]
TOKENS = [b'"', b",", b";", b"\t", b"\n", b"\r", b"\\", b"/", b"..", b"U+", b"-", b"[", b"9" * 30]
IMAGE_MODES = {
    "png": ["1", "L", "P", "RGBA", "I;16"],
    "jpg": ["L", "RGB", "CMYK"],
    "tif": ["1", "RGB", "F"],
    **{suffix: ["RGB"] for suffix in ("webp", "bmp", "gif", "avif", "ppm", "jp2")},
}


def mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4, 16])):
        # Headers and directories, where damage does most, lie at the ends of a file.
        depth = int(len(data) * rng.random() ** rng.choice([1, 3]))
        at = rng.choice([depth, depth, max(0, len(data) - 1 - depth)])
        match rng.randrange(10):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randint(1, 32)]
            case 2:
                data[at:at] = rng.choice(TOKENS)
            case 3 | 4 | 5:
                extreme = rng.choice(EXTREMES)
                data[at : at + len(extreme)] = extreme
            case 6:
                data[at : at + 1] = rng.choice(TOKENS)[:1]
            case _:
                data[at : at + 1] = rng.randbytes(1)
    return bytes(data)


def mutate_manifest(model, rng):
    """Damage a model behind its checksum, as editing it by hand would."""
    copy = io.BytesIO()
    with zipfile.ZipFile(model) as source, zipfile.ZipFile(copy, "w") as target:
        for member in source.infolist():
            data = source.read(member)
            target.writestr(
                member, mutate(data, rng) if member.filename.endswith(".json") else data
            )
    return copy.getvalue()


def picture(label):
    ink = np.pad(np.kron(bitmap(label), np.ones((4, 4), bool)), 8)
    return Image.fromarray(~ink).convert("L")


def write_images(folder):
    exif = Image.Exif()
    exif[0x0112] = 3
    for suffix, modes in IMAGE_MODES.items():
        for number, mode in enumerate(modes):
            picture("F").convert(mode).save(folder / f"{number}.{suffix}", exif=exif.tobytes())
    pages = {"save_all": True, "append_images": [picture("7")]}
    picture("F").save(folder / "pages.tif", compression="tiff_lzw", **pages)
    picture("F").save(folder / "pages.pdf", **pages)
    for name in ("a.mp4", "a.mkv"):
        write_video(folder / name, [np.asarray(picture(each)) for each in LABELS])
    cv2.imwrite(str(folder / "float.tif"), np.asarray(picture("F").convert("RGB"), np.float32))
    shutil.copy(Path(__file__).parent / "data" / "turned.heic", folder)


def write_originals(root):
    for kind in KINDS:
        (root / kind).mkdir()
    write_images(root / "image")
    for name, build in FORMATS.items():
        (root / "font" / name).write_bytes(build())
    for label in LABELS:
        picture(label).save(root / f"{label}.png")
    rows = "".join(f'{label}.png,"{label}"\r\n' for label in LABELS)
    (root / "table" / "labels.csv").write_text(f"Crops\npath,label\n{rows}")
    (root / "table" / "charset.txt").write_text("F7 は\u3099\nU+0041-U+004B\n", encoding="utf-8")
    (root / "quick.toml").write_text("words.copies = 16\nlines.samples = 20\n")
    font, model = root / "font" / "plain.ttf", root / "model" / "a.model"
    assert run_command("teach", font, "--chars", LABELS, "--out", model) == 0


def run_command(*arguments):
    """The exit status. Only the errors that `main` prints as one line count as handled."""
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            make_app()([str(each) for each in arguments])
    except GlyphpartsError as error:
        assert "\n" not in str(error), "an error message must be one line"
        return 2
    except SystemExit as end:
        assert end.code in (0, 1), "the command line itself was refused"
        return end.code


def run_case(root, kind, number):
    rng = random.Random(number)
    original = rng.choice(sorted((root / kind).iterdir()))
    damaged = root / f"case-{number}-{original.name}"
    if kind == "model" and rng.random() < 0.3:
        damaged.write_bytes(mutate_manifest(original, rng))
    else:
        damaged.write_bytes(mutate(original.read_bytes(), rng))
    read, model, out = (
        rng.choice(["classify", "read", "spot"]),
        root / "model" / "a.model",
        root / "out",
    )
    teach = "teach", "--config", root / "quick.toml", "--out", out
    if kind == "image":
        status = run_command(read, damaged, "--model", model)
    elif kind == "model":
        status = run_command(read, root / "F.png", "--model", damaged)
    elif kind == "font":
        status = run_command(*teach, damaged, "--chars", LABELS)
    elif original.suffix == ".csv":
        status = run_command(*teach, "--images", damaged)
    else:
        status = run_command(read, root / "F.png", "--model", model, "--charset", damaged)
    damaged.unlink()
    return status


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    faulthandler.enable()
    root = Path(tempfile.mkdtemp(prefix="glyphparts-mutations-"))
    write_originals(root)
    outcomes = Counter()
    for number in range(options.first, options.first + options.count):
        kind = KINDS[number % len(KINDS)]
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            outcome = "refused" if run_case(root, kind, number) else "accepted"
        except Exception:  # noqa: BLE001 (any exception is a finding)
            print(f"case {number}, in {root}:\n{traceback.format_exc()}")
            outcome = "FAILED"
        outcomes[kind, outcome] += 1
    for (kind, outcome), count in sorted(outcomes.items()):
        print(f"{kind}s {outcome}: {count}")
    if any(outcome == "FAILED" for _, outcome in outcomes):
        sys.exit(1)
    shutil.rmtree(root)


if __name__ == "__main__":
    main()
