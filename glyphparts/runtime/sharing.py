"""Process-wide settings that hold only while some thread needs them."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

Setting = Callable[[], AbstractContextManager[object]]


def shared(setting: Setting) -> Setting:
    """The first of overlapping users enters the setting, and the last one leaves it."""
    lock, stack, users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def use() -> Iterator[None]:
        nonlocal users
        with lock:
            if not users:
                stack.enter_context(setting())
            users += 1
        try:
            yield
        finally:
            with lock:
                users -= 1
                if not users:
                    stack.close()

    return use


@shared
@contextmanager
def ignoring_warnings() -> Iterator[None]:
    """Those of our libraries that are harmless, or are followed by an error of ours."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.(Image$|(Tiff|Jpeg|Png)ImagePlugin)")
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        yield
