"""Imports litellm, late and with its downloads switched off."""

import functools
import os
import warnings
from typing import Any

# Without these, importing litellm downloads a price list and reads any .env file.
_OFFLINE = {
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}


@functools.cache
def load_litellm() -> Any:
    """Return the litellm module. The first call takes several seconds."""
    for name, value in _OFFLINE.items():
        os.environ.setdefault(name, value)
    import litellm

    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    # These concern litellm's own types, and replies of odd shapes that `replies.py` reads anyway.
    warnings.filterwarnings("ignore", "Pydantic serializer warnings|.* using the `ReadOnly` qual")
    return litellm
