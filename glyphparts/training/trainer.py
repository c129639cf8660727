"""The training loop, which can stop at any checkpoint and go on from it."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import cv2
import psutil
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from glyphparts.errors import UsageError
from glyphparts.runtime.publish import publish_file
from glyphparts.training.corpus import pretraining_labels
from glyphparts.training.courses import Course
from glyphparts.training.faces import TrainingFace
from glyphparts.training.optimiser import Optimiser

_WARM_UP_STEPS = 150
# A GPU learns far sooner than lines are made. So it takes larger batches, and while it waits for a
# new one it takes one of the last again.
_GPU_SCALE, _REMEMBERED = 10, 128
_COOLING_SHARE = 0.4  # of the images, over which the rate falls to nothing


@dataclass
class Progress:
    images: int = 0  # lines, or pieces of scenes
    steps: int = 0  # since the optimiser was new
    cpu_seconds: float = 0.0  # the generator's included
    first_image: int = 0  # those before it went into the network that this run started from
    curve: list[dict[str, float]] = field(default_factory=list)  # a row for each checkpoint

    @staticmethod
    def continuing(earlier: Mapping[str, Any]) -> Progress:
        """From the record in a network's file."""
        images = earlier["images"]
        return Progress(images, 0, earlier["cpu_seconds"], images, list(earlier["curve"]))


class Trainer:
    def __init__(self, course: Course, seed: int, workers: int) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        torch.set_num_threads(1)  # a thread for each batch shares cores better than one operator's
        torch.set_flush_denormal(True)
        torch.set_float32_matmul_precision("highest" if self.device.type == "cpu" else "high")
        torch.backends.cudnn.benchmark = True
        torch.manual_seed(seed)
        self.seed, self.workers, self.progress = seed, workers, Progress()
        self.course, self.learner = course, course.learner().to(self.device)
        self.learner.to(memory_format=torch.channels_last)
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

    def train(self, faces: Sequence[TrainingFace], goal: int, pause: float) -> Iterator[Progress]:
        """Until `goal` images have been seen. It yields every `pause` seconds, and at the end."""
        progress, on_cpu = self.progress, self.device.type == "cpu"
        if progress.images >= goal:
            yield progress
            return
        workers = 1 + self.workers // 5 if on_cpu else self.workers
        seed = self.seed + progress.images  # never the same again
        make = partial(self.course.batches, faces, 1 if on_cpu else _GPU_SCALE)
        new = _load(_Batches(make, seed), workers, 64 if on_cpu else 2)
        batches = ((x, True) for x in new) if on_cpu else _never_waiting(new, self.device, seed)
        losses = list[Tensor]()
        paused, used = time.monotonic(), _cpu_seconds()
        pool = ThreadPoolExecutor(self.workers, initializer=torch.set_num_threads, initargs=(1,))
        with closing(new), closing(batches), pool:
            while progress.images < goal:
                some = list(islice(batches, self.course.batches_a_step if on_cpu else 2))
                spread = pool.map if on_cpu else map
                losses += self._step([x for x, _ in some], self._pace(goal), spread)
                progress.steps += 1
                progress.images += sum(len(each[0]) for each, is_new in some if is_new)
                if time.monotonic() - paused > pause or progress.images >= goal:
                    progress.cpu_seconds += _cpu_seconds() - used
                    means = dict(
                        zip(self.learner.LOSSES, torch.stack(losses).mean(0).tolist(), strict=True)
                    )
                    hours = progress.cpu_seconds / 3600
                    progress.curve.append({"images": progress.images, "core_hours": hours, **means})
                    yield progress
                    paused, used, losses = time.monotonic(), _cpu_seconds(), []

    def _pace(self, goal: int) -> float:
        """Constant for most of a run, so that the run can be made longer while it lasts."""
        progress = self.progress
        left = (goal - progress.images) / (goal - progress.first_image)
        return min((progress.steps + 1) / _WARM_UP_STEPS, 1, 0.01 + left / _COOLING_SHARE)

    def _step(self, batches: Sequence[Any], pace: float, spread: Any) -> list[Tensor]:
        def differentiate(batch: Any) -> tuple[Tensor, tuple[Tensor, ...]]:
            losses = self.learner.losses(batch)
            return losses.detach(), torch.autograd.grad(losses.sum(), self._parameters)

        self.learner.train()
        losses, gradients = zip(*spread(differentiate, batches), strict=True)
        for parameter, (first, *rest) in zip(
            self._parameters, zip(*gradients, strict=True), strict=True
        ):
            parameter.grad = torch.empty_like(parameter).copy_(first)
            for more in rest:
                parameter.grad += more
        torch.nn.utils.clip_grad_norm_(self._parameters, 2.0 * len(batches))
        self._optimiser.step(pace, spread)
        return list(losses)


class _Batches(IterableDataset[Any]):
    def __init__(self, make: Callable[[int], Iterator[Any]], seed: int) -> None:
        self._make, self._seed = make, seed

    def __iter__(self) -> Iterator[Any]:
        cv2.setNumThreads(1)
        return self._make(self._seed * 1000 + (worker.id if (worker := get_worker_info()) else 0))


def _load(batches: _Batches, workers: int, ahead: int) -> Generator[Any]:
    """Closing it ends the generating processes."""
    yield from DataLoader(
        batches, None, num_workers=workers, prefetch_factor=ahead, multiprocessing_context="spawn"
    )


def _never_waiting(
    batches: Iterator[Any], device: torch.device, seed: int
) -> Generator[tuple[Any, bool]]:
    """Each batch on the device, and whether it is new. Old ones fill the time between new ones."""

    def fetch() -> Any:
        batch = next(batches)
        return batch._make(each.to(device) for each in batch)

    recent, dice = deque[Any](maxlen=_REMEMBERED), Random(seed)
    with ThreadPoolExecutor(1) as fetcher:
        coming = fetcher.submit(fetch)
        while True:
            if coming.done() or len(recent) < _REMEMBERED:
                recent.append(coming.result())
                coming = fetcher.submit(fetch)
                yield recent[-1], True
            else:
                yield dice.choice(recent), False


def _cpu_seconds() -> float:
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children()))
