"""Give the bundled model the packaged line network and detector, and leave what it learned from fonts."""

from dataclasses import replace

import glyphparts
from glyphparts.config import Config, load_config
from glyphparts.lines import calibration, network, words
from glyphparts.spotting import text_maps
from glyphparts.storage.model_file import BUNDLED_MODEL

if __name__ == "__main__":
    model = glyphparts.load_model()
    kept = set(model.sections) - {each.SECTION for each in (network, words, calibration, text_maps)}
    base = replace(model, sections={name: model.sections[name] for name in kept})
    glyphparts.teach(
        base=base, out=BUNDLED_MODEL, config=Config(lines=load_config("bundled").lines)
    )
