"""Finds which version of the wording a result folder began with."""

import json
from pathlib import Path

from craftworld.errors import UserError
from craftworld.evaluation.folder import RUN
from craftworld.files import MB, read_limited
from craftworld.text.version import LATEST_WORDING
from craftworld_llm.journal import JOURNAL, first_call


def wording_of(out: Path | None) -> int:
    """Return the version under which the run in `out` resumes; for a new run, the latest.

    The journal decides, so that one which is copied to a new folder keeps its calls.
    """
    if out is None:
        return LATEST_WORDING
    if call := first_call(out / JOURNAL):
        if call.wording > LATEST_WORDING:
            raise UserError(f"{out} was begun with newer prompts than these: upgrade craftworld")
        return call.wording
    if (out / RUN).is_file() and any(out.rglob("*.replay")):  # its journal was deleted
        identity = read_limited(out / RUN, 64 * MB).decode(errors="replace")
        if json.dumps("prompt_hash") in identity and json.dumps("wording") not in identity:
            return 1
    return LATEST_WORDING
