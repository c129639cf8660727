"""The `[pretraining]` table. It needs no PyTorch, as every configuration has one."""

from dataclasses import dataclass

NEW, PACKAGED = "new", "packaged"
LINE_NETWORK, DETECTOR = "line-network", "detector"


@dataclass(frozen=True)
class PretrainingSettings:
    # How many each network is to have seen, those before `start` included; 0 leaves it out
    lines: int = 1_000_000
    scenes: int = 200_000  # pieces of them, for the detector
    weighing_scenes: int = 600  # on which the spotter's evidence is weighed
    start: str = NEW  # or PACKAGED, or a folder of networks; a workspace's checkpoint goes first
    checkpoint_seconds: float = 180.0
    # Shell patterns of families whose faces are drawn far more often, and less often
    common_families: tuple[str, ...] = ()
    rare_families: tuple[str, ...] = ()
    screen_families: tuple[str, ...] = ()  # and of those in which most screen text is drawn

    @property
    def goals(self) -> dict[str, int]:
        wanted = {DETECTOR: self.scenes, LINE_NETWORK: self.lines}
        return {name: count for name, count in wanted.items() if count}

    def __post_init__(self) -> None:
        if min(self.lines, self.scenes) < 0 or not self.goals:
            raise ValueError("lines and scenes cannot be negative, nor both be 0")
        if not self.checkpoint_seconds >= 0:
            raise ValueError("checkpoint_seconds cannot be negative")
