"""Teaching from transcribed images, from a sprite sheet, and from fonts of joined scripts."""

from pathlib import Path

import numpy as np
from PIL import features

import glyphparts
from benchmarks.harness import Bench, NotRun
from benchmarks.models import RECIPES
from benchmarks.table import Table
from benchmarks.text import both_scores, load_set, score_drawn, scores
from glyphparts.exports.records import write_csv
from glyphparts.inputs.labels import read_transcribed_images

_TRIALS = (
    ("greek", "fonts and greek", "cer"),
    ("greek", "greek lines alone", "cer"),
    ("meter-lines", "fonts and meter-lines", "loose"),
    ("meter-photos", "fonts and meter-photos", "contained"),
    ("pixel-game", "pixel-game sheet", "exact"),
)
_JOINED = {
    "Thai": ("NotoSansThai-Regular.ttf", "th"),
    "Devanagari": ("NotoSansDevanagari-Regular.ttf", "hi"),
    "Arabic": ("NotoNaskhArabic-Regular.ttf", "ar"),
}
_LINES = 300
# The word lists that the other scripts take have no Thai.
_THAI = """น้ำ ข้าว บ้าน โรงเรียน หนังสือ เพื่อน ครอบครัว ตลาด รถไฟ สถานี ประเทศ ภาษา อาหาร ผลไม้ ต้นไม้
ภูเขา ทะเล แม่น้ำ เมือง ถนน เช้า เย็น กลางคืน วันจันทร์ เดือน ปีใหม่ ทำงาน เรียน อ่าน เขียน พูด ฟัง วิ่ง
เดินทาง ซื้อ ขาย เปิด ปิด ร้อน หนาว สวย ใหญ่ เล็ก สุขภาพ โทรศัพท์ คอมพิวเตอร์ ขอบคุณ สวัสดี ความรัก
ผู้หญิง ผู้ชาย เด็ก ครู นักเรียน หมอ โรงพยาบาล ห้องน้ำ ประตู หน้าต่าง เก้าอี้ กรุงเทพ ญี่ปุ่น กีฬา ธนาคาร"""


def table(bench: Bench) -> Table:
    result = Table(
        "Each set's `teach.csv` holds 50 Greek lines, 40 meter lines or 20 photographs of meters, "
        "none of which is scored. The times are in the table of teaching.",
        ["Set", "Taught", "Measure", "All (odd-numbered)"],
    )
    for name, taught, measure in _TRIALS:
        with result.optional():
            result.add(name, taught, measure, scores(bench, name, taught, measure))
    with result.optional():
        named, swapped, rates = _with_swapped_rows(bench)
        result.add(
            "greek", f"fonts and greek, {swapped} rows swapped ({named} named)", "cer", rates
        )
    return result


def _with_swapped_rows(bench: Bench) -> tuple[int, int, str]:
    rows = read_transcribed_images(bench.path("text", "greek", "teach.csv"))
    swapped, listing = list(range(3, len(rows), 10)), bench.scratch / "swapped.csv"
    texts = dict(zip(swapped, (rows[i].label for i in np.roll(swapped, 1)), strict=True))
    with listing.open("w", encoding="utf-8") as file:
        write_csv(
            ("path", "text"), ((x.path, texts.get(i, x.label)) for i, x in enumerate(rows)), file
        )
    fonts, _, characters = (Path(str(each)) for each in RECIPES["greek"](bench))
    taught = glyphparts.teach(
        fonts, charset=characters, lines=listing, out=bench.scratch / "swapped.model"
    )
    assert taught.lines
    _, images, truth = load_set(bench, "greek")
    answers = [each.text or "" for each in glyphparts.LineReader(taught).stream(images)]
    rates = both_scores(truth, answers, "cer")
    return sum(rows[i].path in taught.lines.misfits for i in swapped), len(swapped), rates


def joined_table(bench: Bench) -> Table:
    result = Table(
        f"{_LINES} lines of one to four real words in one taught font, which Pillow shapes and "
        "draws at 20 to 48 pixels an em, blurred and noisy. Pretraining has seen these fonts.",
        ["Script", "Classes", "Exact", "Character error rate"],
    )
    for name, (file, language) in _JOINED.items():
        with result.optional():
            font, rng = bench.font(file), np.random.default_rng(0)
            words = _words(language)
            taught = glyphparts.teach(font, out=bench.scratch / "joined.model")
            truth = [" ".join(rng.choice(words, count)) for count in rng.integers(1, 5, _LINES)]
            result.add(name, len(taught.classes), *score_drawn(taught, font, truth, rng))
    return result


def _words(language: str) -> list[str]:
    if not features.check("raqm"):
        raise NotRun("Pillow cannot shape text here; install FriBiDi")
    if language == "th":
        return _THAI.split()
    from wordfreq import top_n_list

    return [
        each for each in top_n_list(language, 3000) if min(each) > "\u05ff" and max(each) < "\u0980"
    ]
