"""What a helper process runs for `fonts.isolation`."""

import faulthandler

from glyphparts.errors import FontError
from glyphparts.fonts import reader


def answer(function: str, arguments: tuple[object, ...], seconds: float) -> object:
    """What a function of `fonts.reader` returns, or else a FontError."""
    # This watchdog is a C thread, so it ends a hang inside a library too.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return getattr(reader, function)(*arguments)
    except FontError as error:
        return error
    except Exception as error:  # noqa: BLE001 (parsers raise a dozen types on damaged data)
        if isinstance(error, OSError) and error.strerror:
            return FontError(error.strerror.lower())
        cause = " ".join(str(error).split()) or type(error).__name__
        return FontError(f"the file is damaged: {cause}")
    finally:
        faulthandler.cancel_dump_traceback_later()
