"""Fonts that screening held back, with their specimens."""

from glyphparts.reports.pictures import png_uri
from glyphparts.reports.results import Results, Section


def build(results: Results) -> Section | None:
    if not results.record.held:
        return None
    specimens = {key: png_uri(png) for key, png in results.specimens.items()}
    return Section("Fonts held back", view={"specimens": specimens})
