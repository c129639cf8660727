"""Pretraining as tasks: one for each checkpoint, under a progress bar."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from prefect.artifacts import create_progress_artifact, update_progress_artifact

from glyphparts.runtime.progress import log
from glyphparts.tasks.reporting import as_task

if TYPE_CHECKING:
    from glyphparts.training.trainer import Progress


def follow_training(name: str, checkpoints: Iterator[Progress], goal: int) -> None:
    bar = create_progress_artifact(0, f"pretraining-{name}", f"Images that the {name} has seen")
    train = as_task("checkpoint")(lambda: next(checkpoints, None))
    while progress := train():
        update_progress_artifact(bar, min(100 * progress.images / goal, 100))  # type: ignore[arg-type]
        _, (_, hours), *losses = progress.curve[-1].items()
        log.info(
            "%s: checkpoint at %d of %d images, %.2f core-hours; losses %s",
            name,
            progress.images,
            goal,
            hours,
            ", ".join(f"{key} {value:.3f}" for key, value in losses),
        )
