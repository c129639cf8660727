"""A stand-in for the spotter, which answers from a scene's truth with chosen faults."""

import numpy as np

from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.glyph import CharacterClass
from glyphparts.inputs.charsets import charset
from glyphparts.spotting.templates import build_templates
from glyphparts.spotting.types import Detection, Reading
from glyphparts.storage.model_file import Model
from glyphparts.words.templates import SECTION, Templates


def glyphs_of(font, labels=None, size=96):
    return render_glyphs(read_faces(font)[0], list(labels or charset("ascii")), size)[0]


def template_model(*faces):
    labels = list(dict.fromkeys(glyph.label for face in faces for glyph in face))
    class_of = {label: index for index, label in enumerate(labels)}
    templates = build_templates((glyph for face in faces for glyph in face), class_of)
    return Model(tuple(map(CharacterClass, labels)), {SECTION: templates})


def planted(scene, model, missed=lambda label: False, misread=None, turns=None, jitter=0.0):
    """`misread` swaps labels. `turns` gives (label, quarter turns) that are wrongly preferred."""
    rng = np.random.default_rng(0)
    templates = Templates(**model.sections[SECTION])
    class_of = {each.label: index for index, each in enumerate(model.classes)}

    def reading(label, quad, confidence):
        return class_of[label], quad, confidence, templates.of_class(class_of[label]).start

    detections = []
    for label, exact in zip(scene.labels, scene.quads, strict=True):
        if missed(label):
            continue
        quad = exact + rng.normal(0, jitter, (4, 2)).astype(np.float32)
        readings = [
            reading(other, np.roll(quad, quarters, axis=0), 0.9)
            for other, quarters in (turns or {}).get(label, ())
            if other in class_of
        ]
        best, *others = *readings, reading((misread or {}).get(label, label), quad, 0.88)
        detections.append(Detection(*best, tuple(Reading(*each) for each in others)))
    return [detections[index] for index in rng.permutation(len(detections))]
