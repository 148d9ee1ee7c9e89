"""Print pip constraints that hold each dependency at the lowest version that we allow.

python tools/lowest_versions.py [EXTRA ...]
"""

import re
import sys
import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = (project["optional-dependencies"][name] for name in sys.argv[1:])
    for requirement in (it for group in (project["dependencies"], *extras) for it in group):
        bound = re.match(r"([\w-]+)>=([\d.]+)", requirement)
        if not bound:
            sys.exit(f"{requirement} has no lowest version")
        print(f"{bound[1]}=={bound[2]}")
