import contextlib
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.errors import UserError
from craftworld_leaderboard.description import Description, describe
from craftworld_leaderboard.entries import slug

TEXT = '''name = "Équipe à trois"
authors = ["Université de l'Été"]
method = """
Line one.
Line two.
"""
training_steps = 1e7
track = "MARL"
'''
MEANT = Description(
    name="Équipe à trois",
    authors=["Université de l'Été"],
    method="Line one.\nLine two.",
    training_steps=10_000_000,
    track="marl",
)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode("cp1252"),
        TEXT.replace("\n", " \r").replace('""" ', '"""').encode(),
        unicodedata.normalize("NFD", TEXT).encode(),
    ],
)
def test_however_it_was_saved_it_reads_the_same(content, tmp_path):
    (tmp_path / "entry.toml").write_bytes(content)
    assert describe(tmp_path / "entry.toml") == MEANT


def test_a_guess_at_the_encoding_is_announced(tmp_path, capsys):
    for encoding, warned in (("utf-8", False), ("cp1251", True)):
        (tmp_path / "entry.toml").write_text('name = "Команда"', encoding)
        describe(tmp_path / "entry.toml")
        assert ("read as Windows-1252" in capsys.readouterr().err) == warned


def test_a_given_name_overrides_the_file_s(tmp_path):
    (tmp_path / "entry.toml").write_text('name = "Old"\nauthors = "One lab"\nmodel = ""')
    assert describe(tmp_path / "entry.toml", name=" New ") == Description(
        name="New", authors=["One lab"]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "give --name"),
        ("name: Mine", "not TOML.*line 1"),
        ("name = \u201cMine\u201d", r"line 1.*\\u201cMine"),
        ('name =\xa0"Mine"', r"line 1.*name =\\xa0"),
        ('NAME = "a"', "did you mean 'name'"),
        ('name = " "', "bad name"),
        ('name = "a\\u001b[2J"', "unprintable"),
        ('name = "a"\nauthor = "b"', "did you mean 'authors'"),
        ('name = "a"\ntraining_steps = "lots"', "bad training_steps"),
        ('name = "a"\ntrack = "best"', "bad track"),
        ("#" * 30_000, "limit of 20 KB"),
    ],
)
def test_a_bad_description_gets_its_cause(text, cause, tmp_path):
    (tmp_path / "entry.toml").write_text(text, "utf-8")
    with pytest.raises(UserError, match=cause):
        describe(tmp_path / "entry.toml")


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=30) | st.sampled_from(["..", "../up", "C++", "名前"]))
def test_any_name_gives_a_safe_folder(name):
    with contextlib.suppress(UserError):
        folder = slug(describe(None, name=name).name)
        assert folder.isascii()
        assert folder.replace("-", "").isalnum()


def test_names_that_differ_only_in_symbols_get_different_folders():
    assert len({slug(name) for name in ("PPO", "PPO+", "PPO++", "名", "前")}) == 5
