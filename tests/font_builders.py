"""Small fonts made for the tests, so that none depends on what a machine has installed."""

import math
import string
from pathlib import Path

import matplotlib
from fontTools.agl import UV2AGL
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

MATPLOTLIB_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
EM = 1000
CELL = 100  # so the pixel font is sharp at 10 pixels an em, and at its multiples
FIRST_ICON = 0xE000

# Seven rows of five pixels; each row is one digit in base 32.
PIXEL_ROWS = {
    "0": "EHJLPHE", "1": "4C4444E", "2": "EH1248V", "3": "V2421HE", "4": "26AIV22",
    "5": "VGU11HE", "6": "68GUHHE", "7": "V124888", "8": "EHHEHHE", "9": "EHHF12C",
    "A": "EHHVHHH", "B": "UHHUHHU", "C": "EHGGGHE", "D": "SIHHHIS", "E": "VGGUGGV",
    "F": "VGGUGGG", "G": "EHGNHHF", "H": "HHHVHHH", "I": "E44444E", "J": "72222IC",
    "K": "HIKOKIH", "L": "GGGGGGV", "M": "HRLLHHH", "N": "HHPLJHH", "O": "EHHHHHE",
    "P": "UHHUGGG", "Q": "EHHHLID", "R": "UHHUKIH", "S": "FGGE11U", "T": "V444444",
    "U": "HHHHHHE", "V": "HHHHHA4", "W": "HHHLLLA", "X": "HHA4AHH", "Y": "HHHA444",
    "Z": "V1248GV", ".": "00000CC", ",": "0000C48", ":": "0CC0CC0", "-": "000V000",
    "+": "044V440", "/": "01248G0", "%": "OP248J3", "!": "4444404", "?": "EH12404",
    "(": "2488842", ")": "8422248", "x": "00HA4AH",
}  # fmt: skip

SEGMENTS = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]


def rectangle(left, bottom, right, top):
    return [(left, bottom), (left, top), (right, top), (right, bottom)]


def polygon(x, y, radius, corners=24, inner=None):
    """A regular polygon, clockwise from its top; with `inner`, a star."""
    radii = [radius] * corners if inner is None else [radius, inner] * corners
    step = 2 * math.pi / len(radii)
    return [(x + r * math.sin(i * step), y + r * math.cos(i * step)) for i, r in enumerate(radii)]


def hole(contour):
    return contour[::-1]


def turned(contours, quarters, centre=(400, 350)):
    x0, y0 = centre
    for _ in range(quarters):
        contours = [[(x0 - (y - y0), y0 + (x - x0)) for x, y in each] for each in contours]
    return contours


NOTDEF = [rectangle(50, 0, 550, 700), hole(rectangle(90, 40, 510, 660))]
ARROW = [[(100, 350), (400, 650), (400, 430), (720, 430), (720, 270), (400, 270), (400, 50)]]
ICONS = {
    "arrow-left": ARROW,
    "arrow-down": turned(ARROW, 1),
    "arrow-right": turned(ARROW, 2),
    "arrow-up": turned(ARROW, 3),
    "star": [polygon(400, 350, 350, 5, inner=140)],
    "sun": [polygon(400, 350, 350, 12, inner=220), hole(polygon(400, 350, 120))],
    "target": [polygon(400, 350, 350), hole(polygon(400, 350, 260)), polygon(400, 350, 110)],
    "warning": [polygon(400, 250, 420, 3), hole(rectangle(365, 130, 435, 430))],
    "pause": [rectangle(150, 0, 330, 700), rectangle(470, 0, 650, 700)],
    "menu": [rectangle(50, y, 750, y + 120) for y in (0, 290, 580)],
    "home": [
        [(100, 0), (100, 400), (400, 700), (700, 400), (700, 0)],
        hole(rectangle(320, 60, 480, 320)),
    ],
    "flag": [[(120, 0), (120, 700), (700, 520), (200, 330), (200, 0)]],
}


def outline(contours):
    pen = TTGlyphPen(None)
    for first, *rest in contours:
        pen.moveTo(first)
        for point in rest:
            pen.lineTo(point)
        pen.closePath()
    return pen.glyph()


def font_builder(family, shapes, advance=600, names=None, style="Regular"):
    """A TrueType font of `{character: contours}`, with a space and a box as its .notdef."""
    shapes = {" ": [], **shapes}
    names = {c: UV2AGL.get(ord(c), f"u{ord(c):05X}") for c in shapes} | (names or {})
    contours = {".notdef": NOTDEF} | {names[c]: shape for c, shape in shapes.items()}
    builder = FontBuilder(EM, isTTF=True)
    builder.updateHead(created=0, modified=0)
    builder.font.recalcTimestamp = False
    builder.setupGlyphOrder(list(contours))
    builder.setupCharacterMap({ord(c): names[c] for c in shapes})
    builder.setupGlyf({name: outline(shape) for name, shape in contours.items()})
    glyphs = builder.font["glyf"]
    builder.setupHorizontalMetrics({name: (advance, glyphs[name].xMin) for name in contours})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": family, "styleName": style})
    builder.setupOS2(sTypoAscender=800, sTypoDescender=-200, usWinAscent=800, usWinDescent=200)
    builder.setupPost()
    return builder


def build_font(path, family, shapes, **options):
    font_builder(family, shapes, **options).save(path)
    return path


def lit_cells(character):
    """(column, row from the baseline) of each lit pixel."""
    rows = [int(digit, 32) for digit in reversed(PIXEL_ROWS[character])]
    return [(x, y) for y, row in enumerate(rows) for x in range(5) if row >> (4 - x) & 1]


def pixel_shapes():
    return {
        c: [rectangle(x * CELL, y * CELL, (x + 1) * CELL, (y + 1) * CELL) for x, y in lit_cells(c)]
        for c in PIXEL_ROWS
    }


def dot_matrix_shapes():
    return {
        c: [polygon((x + 0.5) * CELL, (y + 0.5) * CELL, 0.4 * CELL, 12) for x, y in lit_cells(c)]
        for c in PIXEL_ROWS
    }


def seven_segment_shapes():
    def across(y):
        return [(110, y), (150, y + 40), (390, y + 40), (430, y), (390, y - 40), (150, y - 40)]

    def upright(x, y):
        tips = [(0, 10), (-40, 50), (-40, 260), (0, 300), (40, 260), (40, 50)]
        return [(x + dx, y + dy) for dx, dy in tips]

    bars = {"a": across(660), "g": across(350), "d": across(40)}
    bars |= {"b": upright(440, 350), "c": upright(440, 40)}
    bars |= {"f": upright(100, 350), "e": upright(100, 40)}
    digits = {str(digit): [bars[each] for each in lit] for digit, lit in enumerate(SEGMENTS)}
    return digits | {"-": [bars["g"]], ".": [rectangle(230, 0, 310, 80)]}


def cipher_shapes():
    """A to X: six symbols, each in four turns, as in the pigpen cipher."""
    corner = [(100, 50), (100, 650), (190, 650), (190, 140), (700, 140), (700, 50)]
    cup = [*corner[:4], (610, 140), (610, 650), (700, 650), (700, 50)]
    wedge = [(350, 50), (100, 650), (200, 650), (400, 170), (600, 650), (700, 650), (450, 50)]
    symbols = [
        [base, *dot] for base in (corner, cup, wedge) for dot in ([], [polygon(400, 500, 65)])
    ]
    shapes = [turned(symbol, quarters) for symbol in symbols for quarters in range(4)]
    return dict(zip(string.ascii_uppercase, shapes, strict=False))


def build_icon_font(path):
    names = {chr(FIRST_ICON + place): name for place, name in enumerate(ICONS)}
    shapes = {character: ICONS[name] for character, name in names.items()}
    return build_font(path, "Pictos", shapes, advance=800, names=names)


# Five rows of three pixels; each row is one octal digit.
TINY_ROWS = {
    "0": "75557", "1": "26227", "2": "71747", "3": "71317", "4": "55711", "5": "74717",
    "6": "74757", "7": "71122", "8": "75757", "9": "75717", "A": "25755", "B": "65656",
    "C": "34443", "D": "65556", "E": "74647", "F": "74644", "G": "34553", "H": "55755",
    "I": "72227", "J": "11152", "K": "55655", "L": "44447", "M": "57755", "N": "65555",
    "O": "25552", "P": "65644", "Q": "25563", "R": "65655", "S": "34216", "T": "72222",
    "U": "55557", "V": "55552", "W": "55775", "X": "55255", "Y": "55222", "Z": "71247",
    ".": "00002", ",": "00024", ":": "02020", "-": "00700", "+": "02720", "/": "11244",
    "%": "51245", "!": "22202", "?": "71202", "(": "12221", ")": "42224", "x": "00525",
}  # fmt: skip


def build_tiny_font(path):
    """The smallest legible pixel font: 3 x 5, sharp at 10 pixels an em."""
    shapes = {
        character: [
            rectangle(x * CELL, y * CELL, (x + 1) * CELL, (y + 1) * CELL)
            for y, row in enumerate(reversed(rows))
            for x in range(3)
            if int(row) >> (2 - x) & 1
        ]
        for character, rows in TINY_ROWS.items()
    }
    return build_font(path, "Tiny", shapes, advance=400)
