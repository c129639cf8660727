"""Rebuild the two packaged models. Font folders as arguments stand in for the presets' packages."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import glyphparts
from glyphparts.runtime.publish import publish_file
from glyphparts.storage.model_file import BUNDLED_MODEL, PACKAGED_PROJECTION, Model, write_model
from glyphparts.words.lexicon import SECTION, projection_arrays, projection_from


def build(preset: str, workspace: str) -> Path:
    return Path(glyphparts.run(preset, fonts=sys.argv[1:], workspace=workspace).model)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        words = glyphparts.load_model(build("projection", folder)).sections[SECTION]
        with publish_file(PACKAGED_PROJECTION) as file:
            write_model(Model((), {SECTION: projection_arrays(projection_from(words))}), file)
    with TemporaryDirectory() as folder:
        model = build("bundled", folder).read_bytes()
    with publish_file(BUNDLED_MODEL) as file:  # not in place: a running program has it mapped
        file.write(model)
