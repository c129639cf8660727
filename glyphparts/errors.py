"""Faults that a user can mend. Each message is one line that names the cause."""


class GlyphpartsError(Exception):
    """Bad input or a bad environment, as opposed to a bug. The command line exits with 2."""


class UsageError(GlyphpartsError):
    """A wrong option, configuration, charset or label file."""


class ModelError(GlyphpartsError):
    """A model that is missing, damaged, too new, or without the section that a method needs."""


class FontError(GlyphpartsError):
    """A font that cannot be used. Among other fonts it is skipped with a warning."""


class ImageError(GlyphpartsError):
    """An image that cannot be read. Among other images it gets an error record."""


def missing_library(error: ModuleNotFoundError) -> str:
    """What to do about it, as in the light installation."""
    name = str(error.name).partition(".")[0]
    return f"this needs the library {name}; `pip install .` in the project's folder adds them all"
