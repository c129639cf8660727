"""The `[pretraining]` table. It needs no PyTorch, as every configuration has one."""

from dataclasses import dataclass

NEW, PACKAGED = "new", "packaged"


@dataclass(frozen=True)
class PretrainingSettings:
    lines: int = 1_000_000  # in all, those of the network that it starts from included
    start: str = NEW  # or PACKAGED, or a network's file; a checkpoint in the workspace goes first
    checkpoint_seconds: float = 180.0
    # Shell patterns of families whose faces are drawn far more often, and less often
    common_families: tuple[str, ...] = ()
    rare_families: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.lines < 1:
            raise ValueError("lines must be at least 1")
        if not self.checkpoint_seconds >= 0:
            raise ValueError("checkpoint_seconds cannot be negative")
