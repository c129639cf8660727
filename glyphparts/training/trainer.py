"""The training loop, which can stop at any checkpoint and go on from it."""

import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from glyphparts.errors import UsageError
from glyphparts.publish import publish_file
from glyphparts.training.batches import Batch, Batches
from glyphparts.training.corpus import pretraining_labels
from glyphparts.training.faces import TrainingFace
from glyphparts.training.objective import LOSSES, Learner
from glyphparts.training.optimiser import Optimiser

_BATCHES_A_STEP = 4
_WARM_UP_STEPS = 150
_COOLING_SHARE = 0.4  # of the lines, over which the rate falls to nothing


@dataclass
class Progress:
    lines: int = 0
    steps: int = 0  # since the optimiser was new
    cpu_seconds: float = 0.0  # the generator's included
    first_line: int = 0  # those before it went into the network that this run started from
    curve: list[dict[str, float]] = field(default_factory=list)  # a row for each checkpoint

    @staticmethod
    def continuing(earlier: Mapping[str, Any]) -> "Progress":
        """From the record in a network's file."""
        lines = earlier["lines"]
        return Progress(lines, 0, earlier["cpu_seconds"], lines, list(earlier["curve"]))


class Trainer:
    def __init__(self, seed: int, workers: int) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        torch.set_num_threads(1)  # a thread for each batch shares cores better than one operator's
        torch.set_flush_denormal(True)
        torch.manual_seed(seed)
        self.seed, self.workers, self.progress = seed, workers, Progress()
        self.learner = Learner(len(pretraining_labels())).to(self.device)
        self.learner.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._parameters = list(self.learner.parameters())
        self._optimiser = Optimiser(self._parameters)

    def save(self, path: Path) -> None:
        state = {
            "labels": pretraining_labels(),
            "learner": self.learner.state_dict(),
            "optimiser": self._optimiser.state(),
            "progress": vars(self.progress),
        }
        with publish_file(path) as file:
            torch.save(state, file)

    def restore(self, path: Path) -> None:
        state = torch.load(path, self.device, weights_only=True)
        if tuple(state["labels"]) != pretraining_labels():
            raise UsageError(f"{path} was trained on other classes; choose another workspace")
        self.learner.load_state_dict(state["learner"])
        self._optimiser.restore(state["optimiser"])
        self.progress = Progress(**state["progress"])

    def train(self, faces: Sequence[TrainingFace], lines: int, pause: float) -> Iterator[Progress]:
        """Until `lines` in all have been seen. It yields every `pause` seconds, and at the end."""
        progress, on_cpu = self.progress, self.device.type == "cpu"
        if progress.lines >= lines:
            yield progress
            return
        workers = 1 + self.workers // 5 if on_cpu else self.workers
        batches = _load(Batches(faces, self.seed + progress.lines), workers)  # never the same again
        losses = list[Tensor]()
        paused, used = time.monotonic(), _cpu_seconds()
        threads = self.workers if on_cpu else 1
        pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
        with closing(batches), pool:
            while progress.lines < lines:
                some = [next(batches) for _ in range(_BATCHES_A_STEP)]
                losses += self._step(some, self._pace(lines), pool)
                progress.steps += 1
                progress.lines += sum(len(each.strips) for each in some)
                if time.monotonic() - paused > pause or progress.lines >= lines:
                    progress.cpu_seconds += _cpu_seconds() - used
                    means = dict(zip(LOSSES, torch.stack(losses).mean(0).tolist(), strict=True))
                    hours = progress.cpu_seconds / 3600
                    progress.curve.append({"lines": progress.lines, "core_hours": hours, **means})
                    yield progress
                    paused, used, losses = time.monotonic(), _cpu_seconds(), []

    def _pace(self, lines: int) -> float:
        """Constant for most of a run, so that the run can be made longer while it lasts."""
        progress = self.progress
        left = (lines - progress.lines) / (lines - progress.first_line)
        return min((progress.steps + 1) / _WARM_UP_STEPS, 1, 0.01 + left / _COOLING_SHARE)

    def _step(self, batches: Sequence[Batch], pace: float, pool: Any) -> list[Tensor]:
        def differentiate(batch: Batch) -> tuple[Tensor, tuple[Tensor, ...]]:
            losses = self.learner.losses(Batch(*(each.to(self.device) for each in batch)))
            return losses.detach(), torch.autograd.grad(losses.sum(), self._parameters)

        self.learner.train()
        losses, gradients = zip(*pool.map(differentiate, batches), strict=True)
        for parameter, (first, *rest) in zip(
            self._parameters, zip(*gradients, strict=True), strict=True
        ):
            parameter.grad = torch.empty_like(parameter).copy_(first)
            for more in rest:
                parameter.grad += more
        torch.nn.utils.clip_grad_norm_(self._parameters, 2.0 * len(batches))
        self._optimiser.step(pace, pool.map)
        return list(losses)


def _load(batches: Batches, workers: int) -> Generator[Batch]:
    """Closing it ends the generating processes."""
    yield from DataLoader(
        batches, None, num_workers=workers, prefetch_factor=64, multiprocessing_context="spawn"
    )


def _cpu_seconds() -> float:
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children()))
