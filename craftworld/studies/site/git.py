"""Merging copies of a site with real git, in a throwaway repository that knows no user."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from craftworld.errors import UserError
from craftworld.studies.site.grid import Site, name_of

_FILE = "site.txt"
# Git needs these to start, and they name neither a setting nor a repository.
_INHERITED = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "DEVELOPER_DIR")
_SETTINGS = ("user.name=builder", "user.email=builder@example.invalid", "maintenance.auto=false")


def find_git() -> str:
    """Return the path of the git program, or refuse if there is none."""
    if git := shutil.which("git"):
        return str(Path(git).absolute())
    raise UserError("git was not found, and this study merges with it: install git on the PATH")


def stored(site: Site) -> str:
    """Return the file of `site`. A fixed line between values keeps git from joining their edits."""
    return "".join(f"{name_of(cell)}\n{name_of(cell)} {site[cell]}\n" for cell in site.cells)


def restored(text: str, like: Site) -> Site:
    """Read `text` as the file of a site shaped `like` this one.

    A union merge may have left a cell two blocks.
    """
    blocks: dict[str, list[str]] = {}
    for name, *values in map(str.split, text.splitlines()):
        blocks.setdefault(name, []).extend(values)
    return like.edited({cell: _union_block(blocks[name_of(cell)]) for cell in like.cells})


def _union_block(blocks: list[str]) -> str:
    """A road and a channel can share a cell, as a bridge. Otherwise the first block stands."""
    crossing = len(set(blocks)) > 1 and set(blocks) <= {"road", "channel", "bridge"}
    return "bridge" if crossing else blocks[0]


class Repository:
    """A main branch that holds a site, and the branches that wait to be merged into it.

    It is made in the empty `folder`, with the site `base` as its first commit.
    """

    def __init__(self, folder: Path, base: Site) -> None:
        self._base, self._tree, self._program = base, folder / "site", find_git()
        self._environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self._environment |= {
            "HOME": str(folder),
            "GIT_DIR": str(self._tree / ".git"),
            "GIT_WORK_TREE": str(self._tree),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "LC_ALL": "C",
        }
        self._tree.mkdir()
        self._git("init", "--template=", "--initial-branch=main")
        self._import(_commit("first", base), "reset refs/heads/main\nfrom refs/heads/first\n")
        self._git("reset", "--hard")

    @property
    def site(self) -> Site:
        """The site on the main branch."""
        return restored((self._tree / _FILE).read_text(encoding="ascii"), self._base)

    def branch(self, copies: dict[str, Site], from_first: bool = False) -> None:
        """Commit each of `copies` on its own branch, off main or, if `from_first`, its root."""
        parent = f"refs/heads/{'first' if from_first else 'main'}^0"
        self._import(*(_commit(name, site, parent) for name, site in copies.items()))

    def merge(self, branch: str, union: bool = False) -> bool:
        """Merge `branch` into main and return True, or leave main alone if they conflict.

        A `union` merge keeps both sides of a conflict, and so always succeeds.
        """
        attributes = self._tree / ".git" / "info" / "attributes"
        attributes.parent.mkdir(exist_ok=True)
        attributes.write_text(f"{_FILE} merge=union\n" if union else "", encoding="ascii")
        if "CONFLICT" not in self._git("merge", "--no-edit", "--no-stat", branch):
            return True
        self._git("reset", "--hard")
        return False

    def _import(self, *commits: str) -> None:
        self._git("fast-import", "--quiet", "--date-format=now", given="".join(commits))

    def _git(self, *arguments: str, given: str = "") -> str:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        done = subprocess.run(
            [self._program, *settings, *arguments],
            input=given.encode(),
            cwd=self._tree,
            env=self._environment,
            capture_output=True,
        )
        if done.returncode and b"CONFLICT" not in done.stdout:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise UserError(
                f"git {arguments[0]} failed ({cause}): this study needs git 2.28 or later"
            )
        return done.stdout.decode(errors="replace")


@contextmanager
def repository(base: Site) -> Iterator[Repository]:
    """Yield a repository of the site `base` in a temporary folder, and delete it afterwards."""
    with tempfile.TemporaryDirectory(prefix="craftworld-") as folder:
        yield Repository(Path(folder), base)


def _commit(branch: str, site: Site, parent: str = "") -> str:
    """Return a commit in the language of `git fast-import`, which makes many in one process."""
    text = stored(site)
    return (
        f"commit refs/heads/{branch}\ncommitter builder <builder@example.invalid> now\n"
        f"data {len(branch)}\n{branch}\n"
        + (f"from {parent}\n" if parent else "")
        + f"M 644 inline {_FILE}\ndata {len(text)}\n{text}\n"
    )
