"""Everything that is drawn with pygame."""

import importlib
import os

from craftworld.errors import UserError
from craftworld.extras import require_extra

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def require_pygame(*modules: str) -> None:
    """Refuse unless pygame-ce, matplotlib's fonts and any other `modules` can be imported.

    Classic pygame installs into the same folder as pygame-ce, so it can replace or break it.
    """
    require_extra("viewer", "pygame", "matplotlib", *modules)
    try:
        if getattr(importlib.import_module("pygame"), "IS_CE", False):
            return
        cause = "classic pygame has taken its place"
    except ImportError as error:
        cause = f"it cannot be imported ({' '.join(str(error).split())})"
    raise UserError(
        f"this needs pygame-ce, and {cause}: "
        "run `pip uninstall -y pygame`, then `pip install --force-reinstall pygame-ce`"
    )
