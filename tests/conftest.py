"""Fixtures that every test may use. Each font fixture is the path of a font file."""

import font_builders as fonts
import pytest

import glyphparts


@pytest.fixture(scope="session")
def built_fonts(tmp_path_factory):
    return tmp_path_factory.mktemp("built-fonts")


@pytest.fixture(scope="session")
def sans_font():
    return fonts.MATPLOTLIB_FONTS / "DejaVuSans.ttf"


@pytest.fixture(scope="session")
def serif_font():
    return fonts.MATPLOTLIB_FONTS / "STIXGeneral.ttf"


@pytest.fixture(scope="session")
def seven_segment_font(built_fonts):
    """The digits, "-" and "."."""
    return fonts.build_font(built_fonts / "segments.ttf", "Segments", fonts.seven_segment_shapes())


@pytest.fixture(scope="session")
def pixel_font(built_fonts):
    """Capitals, digits and `.,:-+/%!?()x` in 5 x 7 pixels; sharp at 10 pixels an em."""
    return fonts.build_font(built_fonts / "pixels.ttf", "Arcade", fonts.pixel_shapes())


@pytest.fixture(scope="session")
def dot_matrix_font(built_fonts):
    """The pixel font's characters, in round dots that do not touch."""
    return fonts.build_font(built_fonts / "dots.ttf", "Dotted", fonts.dot_matrix_shapes())


@pytest.fixture(scope="session")
def cipher_font(built_fonts):
    """A to X, where each run of four letters is one symbol in its four turns."""
    return fonts.build_font(
        built_fonts / "pigpen.ttf", "Pigpen", fonts.cipher_shapes(), advance=800
    )


@pytest.fixture(scope="session")
def icon_font(built_fonts):
    """Twelve icons from U+E000 on, named as in `font_builders.ICONS`."""
    return fonts.build_icon_font(built_fonts / "icons.ttf")


@pytest.fixture(scope="session")
def quick():
    """Settings for a model whose crop words do not matter."""
    return glyphparts.Config(words={"copies": 8, "passes": 0.1})


@pytest.fixture(scope="session")
def digits_model(sans_font, built_fonts):
    return glyphparts.teach(sans_font, charset="digits", out=built_fonts / "digits.model").path


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """One server for every flow that the tests run, in this process and in its children."""
    from flow_helpers import shared_server

    with shared_server(tmp_path_factory.mktemp("prefect")) as address:
        yield address
