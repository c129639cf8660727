"""The two networks that are pretrained, each with what it is shown and how it is stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glyphparts.glyph import Floats
from glyphparts.lines.network import PACKAGED_NETWORK
from glyphparts.spotting.text_maps import PACKAGED_DETECTOR
from glyphparts.storage.model_file import Model
from glyphparts.training import export
from glyphparts.training.batches import calibration_strips, line_batches
from glyphparts.training.corpus import pretraining_labels
from glyphparts.training.detector import DetectorLearner
from glyphparts.training.faces import TrainingFace
from glyphparts.training.objective import Learner
from glyphparts.training.settings import DETECTOR, LINE_NETWORK
from glyphparts.training.tiles import calibration_pictures, tile_batches


@dataclass(frozen=True)
class Course:
    packaged: Path
    # A module with `losses(batch)`, and their names in `LOSSES`. Each is given to what follows.
    learner: Callable[[], Any]
    # Given how many times the usual size each is to be, and a seed
    batches: Callable[[Sequence[TrainingFace], int, int], Iterator[Any]]
    typical_inputs: Callable[[Sequence[TrainingFace]], list[Floats]]
    exported: Callable[[Any, list[Floats], dict[str, object]], Model]
    take_up: Callable[[Model, Any], None]
    batches_a_step: int


COURSES = {
    LINE_NETWORK: Course(
        PACKAGED_NETWORK,
        lambda: Learner(len(pretraining_labels())),
        line_batches,
        calibration_strips,
        export.export_network,
        export.import_network,
        batches_a_step=4,
    ),
    DETECTOR: Course(
        PACKAGED_DETECTOR,
        DetectorLearner,
        tile_batches,
        calibration_pictures,
        export.export_detector,
        export.import_weights,
        batches_a_step=2,
    ),
}
