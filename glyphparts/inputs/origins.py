"""Which image, page or frame a result comes from, as each kind of output tells it."""

from typing import Any, Protocol


class Origin(Protocol):
    @property
    def image(self) -> str: ...

    @property
    def page(self) -> int | None: ...

    @property
    def time(self) -> float | None: ...

    @property
    def error(self) -> str | None: ...


def origin_record(result: Origin) -> dict[str, Any]:
    """The keys that every record begins with."""
    keys = {"image": result.image, "page": result.page, "time": result.time}
    return {key: value for key, value in keys.items() if value is not None}


def origin_name(result: Origin, form: str = "{} ({})") -> str:
    """Such as `a.png`, `b.pdf (page 2)` or `c.mp4 (1.500 s)`."""
    if result.time is not None:
        return form.format(result.image, f"{result.time:.3f} s")
    return form.format(result.image, f"page {result.page}") if result.page else result.image
