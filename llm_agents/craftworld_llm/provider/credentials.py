"""Which key goes with a model's calls, and what else its provider needs, found with no network.

Left to itself, litellm sends a provider's key to any address that it is given, and OpenAI's key to
many providers whose own is missing. So the key is chosen here, and always passed to it.
"""

import importlib.util
import os

from craftworld.errors import UserError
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
    "xinference": ("XINFERENCE_API_BASE",),
    "ai21": (),
    "custom_openai": (),
    "openai_like": ("OPENAI_LIKE_API_BASE",),
}
NO_KEY = "none"  # a server of one's own needs none, but its client does
# Servers of one's own
_KEYLESS = (
    *("hosted_vllm", "litellm_proxy", "lm_studio", "llamafile", "ollama", "ollama_chat"),
    *("xinference", "openai_like", "docker_model_runner", "lemonade"),
)
# These also sign in without a key, by credentials that litellm finds and that are theirs alone.
_OWN_SIGN_IN = (
    *("anthropic", "gemini", "azure", "bedrock", "bedrock_mantle", "sagemaker", "sagemaker_chat"),
    *("vertex_ai", "vertex_ai_beta", "databricks", "watsonx", "oci", "github_copilot", "chatgpt"),
)
# Besides those that speak as OpenAI does, these send nothing but the key that they are passed.
_SAFE_AT_A_URL = (
    *("openai", "anthropic", "gemini", "azure", "azure_ai", "bedrock", "openrouter", "mistral"),
    *("ollama", "ollama_chat", "openai_like", "custom_openai"),
)
_OTHER_KEY_NAMES = {
    "gemini": ("GOOGLE_API_KEY",),
    "openrouter": ("OR_API_KEY",),
    "cohere_chat": ("COHERE_API_KEY",),
    "text-completion-openai": ("OPENAI_API_KEY",),
}
_CREDENTIAL_ADVICE = {
    "azure": "set AZURE_API_KEY or AZURE_AD_TOKEN, and AZURE_API_BASE",
    "azure_ai": "set AZURE_AI_API_KEY and AZURE_AI_API_BASE",
    "bedrock": "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    "vertex_ai": "run `gcloud auth application-default login`, and set VERTEXAI_PROJECT",
}
_LIBRARIES = {"vertex_ai": "google-cloud-aiplatform", "bedrock": "boto3", "azure": "azure-identity"}


def credential_advice(provider: str, has_url: bool = False) -> str:
    """Return how to give `provider` valid credentials, at a URL of the user's if it `has_url`."""
    if has_url:
        return "a server at a URL gets only the key in the variable that --api-key-env names"
    return _CREDENTIAL_ADVICE.get(provider, "check the provider's API key")


def library_advice(provider: str) -> str:
    """Return how to install the library through which litellm reaches `provider`."""
    return f"pip install {_LIBRARIES[provider]}" if provider in _LIBRARIES else "install it"


def api_key(model: str, provider: str, has_url: bool, variable: str | None) -> str | None:
    """Return the key for calls to `model` at `provider`, or None if it signs in by itself.

    `has_url` says whether the user named an endpoint, and `variable` is their `--api-key-env`.
    A missing key, address or library is refused here, as litellm would call it a server's fault.
    """
    litellm = load_litellm()
    if has_url:
        is_compatible = provider in litellm.openai_compatible_providers
        if not (provider in _SAFE_AT_A_URL or (is_compatible and provider not in _OWN_SIGN_IN)):
            raise UserError(
                f"{model} could send your {provider} credentials to that URL: "
                "set the provider's own variable for its address, or name the model as openai/"
            )
    elif provider in _ADDRESSES and not _any_set(*_ADDRESSES[provider]):
        setting = "".join(f", or set {name}" for name in _ADDRESSES[provider][:1])
        raise UserError(f"{model} needs an address: give --api-base URL{setting}")
    if provider == "vertex_ai" and not _is_installed("google.auth"):
        raise UserError(f"{model} needs a library: {library_advice(provider)}")
    if variable:
        if not _any_set(variable):  # its name is not echoed, in case that is the key itself
            raise UserError(f"{model} needs a key: the variable that --api-key-env names is empty")
        return _sendable(model, os.environ[variable])
    if has_url:
        return NO_KEY
    names = [f"{provider.upper().replace('-', '_')}_API_KEY", *_OTHER_KEY_NAMES.get(provider, ())]
    if key := next(filter(None, map(os.environ.get, names)), litellm.get_llm_provider(model)[2]):
        return _sendable(model, key)
    if provider in _KEYLESS:
        return NO_KEY
    if provider == "azure" and not _any_set(*_AZURE_CREDENTIALS):
        raise UserError(f"{model} needs a key: {credential_advice(provider)}")
    missing = litellm.validate_environment(model)["missing_keys"]
    # Providers that want more than a key also find credentials in other places.
    if provider in _OWN_SIGN_IN and not (missing and all("_API_KEY" in it for it in missing)):
        return None
    raise UserError(f"{model} needs a key: set {names[0]}, or name your own server with --api-base")


def _sendable(model: str, key: str) -> str:
    key = key.strip()  # one that was read from a file may end in a line break
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"the key for {model} holds a character that no key has: set it again")
    return key


def _any_set(*names: str) -> bool:
    return any(os.environ.get(name) for name in names)


def _is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:  # its parent package is missing
        return False
