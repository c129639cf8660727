"""What a generated scene looks like."""

from dataclasses import asdict, dataclass, fields
from typing import Literal

Layout = Literal[
    "sheet", "damaged", "scattered", "horizontal", "vertical", "slanted", "curved", "screen"
]
LOOSE_LAYOUTS = ("sheet", "damaged", "scattered")  # of single characters; the rest are of lines


@dataclass(frozen=True, slots=True)
class SceneSettings:
    layout: Layout = "sheet"
    width: int = 1600
    height: int = 1066
    count: int = 77  # characters, or lines of text; fewer are drawn when the page is full
    # Pixels in an em, before the slant. A sheet ignores them and fills the page.
    min_size: float = 32.0
    max_size: float = 128.0
    slant: float = 0.0  # degrees between the camera's axis and the page's normal
    roll: float = 2.0  # the most degrees that the camera is turned about its axis
    blur: float = 0.8  # Gaussian sigma, in pixels
    light: float = 0.25  # the share of the light lost at the darkest corner
    noise: float = 3.0  # standard deviation, in grey levels
    clutter: float = 1.0  # the background's contrast; 0 is plain paper
    coloured: bool = False  # ink of any colour, not only near black or white

    def __post_init__(self) -> None:
        if min(self.width, self.height) < 16 or self.count < 0:
            raise ValueError("a scene needs at least 16 x 16 pixels, and a count of 0 or more")
        if not 0 < self.min_size <= self.max_size:
            raise ValueError("min_size must be above 0, and at most max_size")
        if abs(self.slant) > 75:
            raise ValueError("slant must be at most 75 degrees")
        if min(self.blur, self.noise, self.roll) < 0:
            raise ValueError("blur, noise and roll cannot be negative")
        if not (0 <= self.light <= 1 and 0 <= self.clutter <= 1):
            raise ValueError("light and clutter must be between 0 and 1")


@dataclass(frozen=True)
class ScenePlan:
    """The scenes of a run: `count` for each layout and slant. docs/spotting.md has the keys."""

    count: int = 1
    layouts: tuple[Layout, ...] = ("sheet", "horizontal")
    slants: tuple[float, ...] = (0.0, 30.0)
    photographs: tuple[str, ...] = ()  # images without text, or folders of them
    width: int = 1200
    height: int = 800
    characters: int = 54  # on a sheet, or scattered
    lines: int = 8
    min_size: float = 28.0
    max_size: float = 80.0
    blur: float = 0.8
    light: float = 0.25
    noise: float = 3.0
    clutter: float = 0.8
    coloured: bool = False

    def __post_init__(self) -> None:
        if self.count < 0:
            raise ValueError("count cannot be negative")
        self.kinds()

    def kinds(self) -> list[SceneSettings]:
        shared = {each.name for each in fields(SceneSettings)} - {"count"}
        common = {name: value for name, value in asdict(self).items() if name in shared}
        return [
            SceneSettings(
                layout,
                count=self.characters if layout in LOOSE_LAYOUTS else self.lines,
                slant=slant,
                **common,
            )
            for layout in self.layouts
            for slant in ((0.0,) if layout == "screen" else self.slants)
        ]
