"""A file is replaced whole, also where a reader holds up the rename, as on Windows."""

from pathlib import Path

import pytest

from craftworld.errors import UserError
from craftworld.files import write_atomically


def held_by_a_reader(tmp_path, monkeypatch, seconds):
    """Return a file that cannot be replaced until the writer has slept for `seconds`."""
    slept, rename = [], Path.replace

    def as_on_windows(draft, path):
        if sum(slept) < seconds:
            raise PermissionError(13, "Access is denied")
        return rename(draft, path)

    monkeypatch.setattr("craftworld.files.time.sleep", slept.append)
    monkeypatch.setattr(Path, "replace", as_on_windows)
    (path := tmp_path / "summary.json").write_text("old")
    return path


@pytest.mark.parametrize("seconds", [0, 0.001, 2.5])
def test_a_rename_waits_for_a_reader(tmp_path, monkeypatch, seconds):
    path = held_by_a_reader(tmp_path, monkeypatch, seconds)
    write_atomically(path, "new")
    assert path.read_text() == "new" and list(tmp_path.iterdir()) == [path]


def test_a_reader_that_stays_is_an_error_and_the_old_file_is_kept(tmp_path, monkeypatch):
    path = held_by_a_reader(tmp_path, monkeypatch, 60)
    with pytest.raises(UserError, match=r"cannot write .*summary\.json: Access is denied"):
        write_atomically(path, "new")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
