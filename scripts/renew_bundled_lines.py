"""Give the bundled model the packaged networks, and leave what it learned from fonts."""

import glyphparts
from glyphparts.config import Config, load_config
from glyphparts.operation.bases import without_lines
from glyphparts.storage.model_file import BUNDLED_MODEL

if __name__ == "__main__":
    config = Config(lines=load_config("bundled").lines)
    glyphparts.teach(base=without_lines(glyphparts.load_model()), out=BUNDLED_MODEL, config=config)
