"""Numbers in untaught fonts, and characters that a digits model was never taught."""

import string
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import glyphparts
from benchmarks.harness import Bench
from benchmarks.table import Table
from glyphparts.fonts.render import read_faces

# Text faces that neither the network nor the bundled model's line words have seen
_FONTS = (
    *("LiberationSans-Regular.ttf", "LiberationSansNarrow-Regular.ttf", "NotoSans-Regular.ttf"),
    *("LiberationSerif-Regular.ttf", "LiberationMono-Regular.ttf", "DroidSansMono.ttf"),
    *("RobotoMono-Regular.otf", "RobotoCondensed-Regular.otf", "Raleway-Regular.otf"),
    *("Overlock-Regular-OTF.otf", "Arvo-Regular.ttf", "PlayfairDisplay-Regular.otf"),
    *("EBGaramond-Regular.otf", "GFSBodoni.otf", "ipag.ttf", "ipam.ttf"),
)
_DATA_FONTS = (
    *("screens/Roboto-Regular.ttf", "screens/OpenSans-Regular.ttf"),
    *("screens/Cousine-Regular.ttf", "greek/OldStandard-Regular.ttf"),
)
_NUMBERS, _SURE = 2000, 0.9
_SIGNS = ("", "", "", "", "", "-", "-", "−", "+", "$", "€", "£", "¥")
_ONE_MINUS = str.maketrans("−–", "--")
_DIGIT_SHAPED = "OoIlОоЗзб"
_STRANGERS = {
    "Latin letters": string.ascii_letters,
    "Cyrillic": "".join(map(chr, range(0x410, 0x450))),
    "Kanji": "日一人年大十二本中長出三時行見月分後前生五間上東四今金九"
    "入学高円子外八六下来気小七山話女北午百書先名川",
}


def draw_text(font: Path, text: str, rng: np.random.Generator) -> Image.Image:
    """Black on white, by Pillow, at 11 to 48 pixels an em."""
    em = int(rng.integers(11, 49))
    face = ImageFont.truetype(font, em)
    left, top, right, bottom = map(int, face.getbbox(text))
    before, above, after, below = rng.integers(2, em // 2, 4).tolist()
    image = Image.new("L", (right - left + before + after, bottom - top + above + below), 255)
    ImageDraw.Draw(image).text((before - left, above - top), text, 0, face)
    return image


def make_number(rng: np.random.Generator) -> str:
    def digits(fewest: int, most: int) -> str:
        return "".join(rng.choice(list("00011123456789"), rng.integers(fewest, most + 1)))

    point, separator = (".", ",") if rng.random() < 0.8 else (",", ".")
    text = digits(1, 5)
    if rng.random() < 0.3:
        text = f"{rng.integers(1, 10)}{digits(0, 2)}{separator}{digits(3, 3)}"
    if rng.random() < 0.6:
        text += point + digits(1, 3)
    sign = str(rng.choice(_SIGNS))
    return sign + text + "%" * (sign in "+-−" and rng.random() < 0.1)


def drawn_numbers(bench: Bench, seed: int) -> list[tuple[str, Image.Image]]:
    fonts = [*map(bench.font, _FONTS), *(bench.path("fonts", each) for each in _DATA_FONTS)]
    rng, drawn = np.random.default_rng(seed), []
    for font in fonts:
        covered = set(read_faces(font)[0].coverage)
        texts = filter(covered.issuperset, iter(lambda: make_number(rng), None))
        for _ in range(_NUMBERS // len(fonts)):
            drawn.append((text := next(texts), draw_text(font, text, rng)))
    return drawn


def number_table(bench: Bench) -> Table:
    table = Table(
        f"The bundled model on {_NUMBERS:,} numbers with signs, points and commas, which Pillow "
        "draws at 11 to 48 pixels an em in 20 untaught text fonts.",
        ["A minus and a hyphen are", "Exact", "At 0.9 or more", "Wrong at 0.9 or more"],
    )
    truth, images = zip(*drawn_numbers(bench, 2), strict=True)
    results = list(glyphparts.LineReader().stream(images))
    sure = np.array([each.confidence >= _SURE for each in results])
    for name, folding in (("the same", _ONE_MINUS), ("different", {})):
        pairs = zip(truth, results, strict=True)
        right = np.array(
            [a.translate(folding) == (b.text or "").translate(folding) for a, b in pairs]
        )
        table.add(name, 100 * float(right.mean()), int(sure.sum()), int((sure & ~right).sum()))
    return table


def stranger_table(bench: Bench) -> Table:
    table = Table(
        "Per cent of single characters that a model of DejaVu Sans's digits reads as a digit at "
        f"0.9 or more. They are drawn in other fonts, and {' '.join(_DIGIT_SHAPED)} are left out.",
        ["Shown", "Images", "`classify`", "`read`"],
    )
    out, rng = bench.scratch / "digits.model", np.random.default_rng(2)
    glyphparts.teach(bench.font("DejaVuSans.ttf"), charset="digits", out=out)
    readers = glyphparts.Classifier(out), glyphparts.LineReader(out)
    for name, labels in (_STRANGERS | {"Digits": string.digits * 5}).items():
        fonts = map(bench.font, _FONTS[-2:] if name == "Kanji" else _FONTS[:5])
        images = [
            draw_text(font, x, rng) for font in fonts for x in labels if x not in _DIGIT_SHAPED
        ]
        records = ([each.record() for each in reader.stream(images)] for reader in readers)
        shares = (
            np.mean(
                [bool(x.get("label") or x.get("text")) and x["confidence"] >= _SURE for x in own]
            )
            for own in records
        )
        table.add(name, len(images), *(100 * float(each) for each in shares))
    return table
