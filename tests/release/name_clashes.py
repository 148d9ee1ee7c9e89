"""A user's own modules neither break the installed craftworld, nor are broken or run by it.

Run this file with the Python of the install to check. It imports nothing of the checkout.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

OWN = "import pathlib\npathlib.Path('ran').touch()\nMINE = True\n"
LAYOUTS = {  # the user's files, and the modules that they make
    "modules": {f"{name}.py": name for name in ("baselines", "leaderboard", "llm_agents", "tools")},
    "packages": {
        f"{name}/__init__.py": name for name in ("baselines", "leaderboard", "llm_agents")
    },
    "folders": {f"{name}/mine.py": f"{name}.mine" for name in ("baselines", "tests", "tools")},
}
USE = """
import importlib, pathlib, sys
import craftworld
from craftworld.cli import main

assert craftworld.evaluate("scripted", episodes=1, max_steps=5).episodes[0].steps == 5
assert main(["--help"]) == 0
assert not pathlib.Path("ran").exists(), "craftworld ran the user's code"
assert all(importlib.import_module(name).MINE for name in sys.argv[1:])
"""


def check(layout):
    environment = {name: it for name, it in os.environ.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {**dict.fromkeys(layout, OWN), "script.py": USE}.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        for arguments in (["-m", "craftworld", "--help"], ["script.py", *layout.values()]):
            command = [sys.executable, *arguments]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
            assert done.returncode == 0 and b"warning" not in done.stderr, done.stderr.decode()
            assert b"leaderboard" in done.stdout and b"train" in done.stdout


if __name__ == "__main__":
    for files in LAYOUTS.values():
        check(files)
    print("No name clashes.")
