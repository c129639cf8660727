"""Pretraining as tasks: one for each checkpoint, under a progress bar."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from prefect.artifacts import create_progress_artifact, update_progress_artifact

from glyphparts.progress import log
from glyphparts.tasks.reporting import as_task

if TYPE_CHECKING:
    from glyphparts.training.trainer import Progress


def follow_training(checkpoints: Iterator["Progress"], lines: int) -> None:
    bar = create_progress_artifact(0, "pretraining", "Lines seen")
    train = as_task("checkpoint")(lambda: next(checkpoints, None))
    while progress := train():
        update_progress_artifact(bar, min(100 * progress.lines / lines, 100))  # type: ignore[arg-type]
        latest = progress.curve[-1]
        log.info(
            "checkpoint at %d of %d lines, %.2f core-hours; CTC loss %.3f",
            progress.lines,
            lines,
            latest["core_hours"],
            latest["ctc"],
        )
