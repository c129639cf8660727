"""Recognise characters by their parts, taught from font files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# To export a name, add it here for type checkers and to _EXPORTS, which loads it on first use.
if TYPE_CHECKING:
    from glyphparts.api.classify import Classifier as Classifier
    from glyphparts.api.classify import classify as classify
    from glyphparts.api.export import export as export
    from glyphparts.api.flows import dashboard as dashboard
    from glyphparts.api.flows import evaluate as evaluate
    from glyphparts.api.flows import run as run
    from glyphparts.api.flows import sweep as sweep
    from glyphparts.api.fonts import survey_fonts as survey_fonts
    from glyphparts.api.models import load_model as load_model
    from glyphparts.api.spot import Spotter as Spotter
    from glyphparts.api.spot import spot as spot
    from glyphparts.api.teach import Taught as Taught
    from glyphparts.api.teach import teach as teach
    from glyphparts.api.workspace import admit as admit
    from glyphparts.api.workspace import clean as clean
    from glyphparts.api.workspace import compare as compare
    from glyphparts.api.workspace import list_models as list_models
    from glyphparts.api.workspace import roll_back as roll_back
    from glyphparts.classification.results import CropResult as CropResult
    from glyphparts.config import Config as Config
    from glyphparts.errors import GlyphpartsError as GlyphpartsError
    from glyphparts.spotting.results import SpotResult as SpotResult
    from glyphparts.stages.report import RunSummary as RunSummary

_EXPORTS = {
    "Classifier": "api.classify",
    "classify": "api.classify",
    "load_model": "api.models",
    "export": "api.export",
    "Spotter": "api.spot",
    "spot": "api.spot",
    "SpotResult": "spotting.results",
    "Taught": "api.teach",
    "teach": "api.teach",
    "CropResult": "classification.results",
    "survey_fonts": "api.fonts",
    "run": "api.flows",
    "sweep": "api.flows",
    "evaluate": "api.flows",
    "dashboard": "api.flows",
    "list_models": "api.workspace",
    "roll_back": "api.workspace",
    "admit": "api.workspace",
    "clean": "api.workspace",
    "compare": "api.workspace",
    "Config": "config",
    "RunSummary": "stages.report",
    "GlyphpartsError": "errors",
}

__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
