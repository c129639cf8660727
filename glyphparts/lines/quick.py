"""A model on a slow network also has words on ours, which answers alone where it is sure."""

from dataclasses import replace

from glyphparts.lines import calibration, network, words
from glyphparts.storage.model_file import Model

# For each section of the slow network, the one that stands in for it
SECTIONS = {each.SECTION: f"quick-{each.SECTION}" for each in (words, calibration)}


def quick_model(model: Model) -> Model | None:
    """The same model, as if it had been taught on our own network."""
    if not all(each in model.sections for each in SECTIONS.values()):
        return None
    sections = {name: x for name, x in model.sections.items() if name not in SECTIONS.values()}
    sections |= {name: model.sections[quick] for name, quick in SECTIONS.items()}
    sections[network.SECTION] = network.own_part(sections.get(network.SECTION, {}))
    return replace(model, sections=sections)
