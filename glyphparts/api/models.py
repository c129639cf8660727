"""Opening the model that a caller names."""

import os
from pathlib import Path

from glyphparts.storage.model_file import BUNDLED_MODEL, Model, read_model

ModelSource = Model | str | os.PathLike[str] | None


def load_model(source: ModelSource = None) -> Model:
    """A model file, or the bundled ASCII model when none is named. Raises ModelError."""
    if isinstance(source, Model):
        return source
    return read_model(BUNDLED_MODEL if source is None else Path(source))
