"""Build the manual as a site: `python -m tools.manual [FOLDER]`. A broken link fails it."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from sphinx.cmd.build import build_main

HERE = Path(__file__).parent

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("build/manual"))
    parser.add_argument("--source", type=Path, default=HERE.parents[1], help="the repository")
    parser.add_argument("--leaderboard", action="store_true", help="link to it, one folder up")
    given = parser.parse_args()
    # With no cache, every page is read again, and so every link is checked again.
    with tempfile.TemporaryDirectory() as cache:
        flags = ["--quiet", "--fail-on-warning", "--conf-dir", HERE, "--doctree-dir", cache]
        flags += ["--html-define", f"leaderboard={given.leaderboard:d}"]
        if status := build_main([str(it) for it in (*flags, given.source, given.folder)]):
            sys.exit(status)
    print("wrote", shutil.copy(given.folder / "README.html", given.folder / "index.html"))
