"""`make bundled`, on a tiny stand-in for its fonts and for the package's data folder."""

import runpy
import shutil

import numpy as np
from crops import draw
from doc_pages import ROOT
from flow_helpers import make_project

import glyphparts.api.models  # these keep the true paths only if they are loaded before the patches
import glyphparts.flows.rebuild
from glyphparts.config import PRESETS
from glyphparts.storage.model_file import PACKAGED_PROJECTION, read_model


def test_the_new_model_is_built_on_the_new_projection(prefect_server, tmp_path, monkeypatch):
    make_project(tmp_path, train=2)
    presets = shutil.copytree(PRESETS, tmp_path / "presets")
    for name in ("bundled.toml", "projection.toml"):
        text = (presets / name).read_text(encoding="utf-8") + "[scenes]\ncount = 0\n"
        (presets / name).write_text(text.replace("copies = 32", "copies = 8"), encoding="utf-8")
    projection, bundled = tmp_path / "projection.model", tmp_path / "ascii.model"
    monkeypatch.setattr("glyphparts.config.PRESETS", presets)
    monkeypatch.setattr("glyphparts.storage.model_file.BUNDLED_MODEL", bundled)
    for module in ("storage.model_file", "stages.words"):
        monkeypatch.setattr(f"glyphparts.{module}.PACKAGED_PROJECTION", projection)
    monkeypatch.setattr("sys.argv", ["", str(tmp_path / "fonts")])

    runpy.run_path(str(ROOT / "scripts" / "rebuild_bundled.py"), run_name="__main__")

    old, new, used = (
        read_model(p).sections["words"] for p in (PACKAGED_PROJECTION, projection, bundled)
    )
    assert new.keys() == old.keys()
    assert not np.array_equal(new["filters0"], old["filters0"])
    assert np.array_equal(used["filters0"], new["filters0"])
    seven = draw(next((tmp_path / "fonts").iterdir()), "7")
    assert glyphparts.classify(seven, bundled).label == "7"
