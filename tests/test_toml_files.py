import json

from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.toml_files import read_toml

LETTERS = st.characters(categories=["L", "N", "P", "Zs"], max_codepoint=0xFFFF)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(LETTERS, max_size=40), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_is_never_mistaken_for_another_encoding(tmp_path_factory, name, encoding):
    path = tmp_path_factory.getbasetemp() / "unicode.toml"
    path.write_text(f"name = {json.dumps(name, ensure_ascii=False)}\r\n", encoding)
    assert read_toml(path) == {"name": name}


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("abcdeéüñß ", max_size=30))
def test_windows_1252_is_read(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "windows.toml"
    path.write_text(f'name = "{name}"\r\n', "cp1252")
    assert read_toml(path) == {"name": name}
