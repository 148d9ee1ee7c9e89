"""What each provider needs before it can be called, checked with no network."""

import importlib.util
import os

from craftworld_llm.provider.library import load_litellm

_AZURE_CREDENTIALS = (
    "AZURE_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "AZURE_AD_TOKEN",
    "AZURE_OPENAI_AD_TOKEN",
    "AZURE_CLIENT_ID",
)
# Given no address, litellm sends some of these providers' calls to OpenAI.
_ADDRESSES = {
    "azure": ("AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT"),
    "azure_ai": ("AZURE_AI_API_BASE",),
    "hosted_vllm": ("HOSTED_VLLM_API_BASE",),
    "litellm_proxy": ("LITELLM_PROXY_API_BASE",),
    "lm_studio": ("LM_STUDIO_API_BASE",),
}
_CREDENTIAL_ADVICE = {
    "azure": "set AZURE_API_KEY or AZURE_AD_TOKEN, and AZURE_API_BASE",
    "azure_ai": "set AZURE_AI_API_KEY and AZURE_AI_API_BASE",
    "bedrock": "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    "vertex_ai": "run `gcloud auth application-default login`, and set VERTEXAI_PROJECT",
}
_LIBRARIES = {"vertex_ai": "google-cloud-aiplatform", "bedrock": "boto3", "azure": "azure-identity"}


def credential_advice(provider: str) -> str:
    """Return how to give `provider` valid credentials."""
    return _CREDENTIAL_ADVICE.get(provider, "check the provider's API key")


def library_advice(provider: str) -> str:
    """Return how to install the library through which litellm reaches `provider`."""
    return f"pip install {_LIBRARIES[provider]}" if provider in _LIBRARIES else "install it"


def missing_keys(model: str) -> list[str]:
    """Return the variables that could hold the key for `model`, if none of them does."""
    missing = load_litellm().validate_environment(model)["missing_keys"]
    # Providers that want more than a key also find credentials in other places.
    return missing if all(name.endswith("_API_KEY") for name in missing) else []


def unmet_need(model: str, provider: str, has_url: bool) -> str | None:
    """Return what a call to `model` at `provider` lacks and the remedy, or None if nothing.

    litellm would report each of these as a server's fault. `has_url` says whether the user named
    an endpoint, which may be a server of their own that needs no key.
    """
    if provider == "vertex_ai" and not _is_installed("google.auth"):
        return f"a library: {library_advice(provider)}"
    if provider == "azure" and not _any_set(*_AZURE_CREDENTIALS):
        return f"a key: {credential_advice(provider)}"
    if has_url:
        return None
    if provider in _ADDRESSES and not _any_set(*_ADDRESSES[provider]):
        return f"an address: give --api-base URL, or set {_ADDRESSES[provider][0]}"
    if keys := missing_keys(model):
        return f"a key: set {' or '.join(keys)}, or name your own server with --api-base"
    return None


def _any_set(*names: str) -> bool:
    return any(os.environ.get(name) for name in names)


def _is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:  # its parent package is missing
        return False
