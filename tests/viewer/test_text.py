import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

pytest.importorskip("pygame")

from craftworld.printable import printable
from craftworld.viewer.screen.widgets.text import TextStyle, clamp, render, shorten, width, wrap
from tests.viewer.episodes import AWKWARD

STYLE = TextStyle()
quick = settings(max_examples=60, deadline=None, derandomize=True)
texts = st.text(st.characters(exclude_categories=()), max_size=40) | st.sampled_from(AWKWARD)


@quick
@given(texts)
def test_printable_text_has_no_controls(text):
    categories = {unicodedata.category(char) for char in printable(text).replace("\n", "")}
    assert not categories & {"Cc", "Cf", "Cs", "Zl", "Zp"}
    assert printable(printable(text)).strip() == printable(text).strip()


@quick
@given(texts, st.integers(60, 300))
@example("a" + " " * 300 + "b", 60)
def test_wrapping_fits_and_loses_nothing(text, most):
    lines = list(wrap(text, STYLE, most))
    assert "".join("".join(lines).split()) == "".join(printable(text).split())
    for line in lines:
        assert width(line, STYLE) <= most
        assert render(line, STYLE).height == STYLE.height


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_text_is_drawn_within_its_box(text):
    lines = clamp(text, STYLE, 200, 3)
    assert len(lines) <= 3
    for line in (*lines, shorten(text, STYLE, 200)):
        assert render(line, STYLE).width <= 210


def test_only_shortened_text_ends_in_an_ellipsis():
    assert clamp("go  to\nthe well", STYLE, 200, 3) == ("go to the well",)
    assert clamp("well " * 80, STYLE, 200, 3)[2].endswith("…")
