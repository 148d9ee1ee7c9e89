import os
import socket

import pytest

_CREDENTIALS = ("AWS_", "AZURE_", "GOOGLE_", "GEMINI_", "VERTEX", "HOSTED_VLLM_", "ANTHROPIC_")


def pytest_collection_modifyitems(items):
    """pytest undoes the filter that the product sets on litellm's noise."""
    quiet = pytest.mark.filterwarnings("ignore::UserWarning:pydantic")
    for item in items:
        if "llm_agents" in item.path.parts:
            item.add_marker(quiet)


@pytest.fixture
def loopback_only(monkeypatch, tmp_path):
    """Hide any cloud credentials, and stop and fail a test that tries for another address."""
    for name in list(os.environ):
        if name.startswith(_CREDENTIALS) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    outside = []

    def guarded(real, host_of):
        def call(*given, **named):
            if (host := host_of(*given)) not in ("127.0.0.1", b"127.0.0.1"):
                outside.append(host)
                raise OSError(f"tests may not reach {host}")
            return real(*given, **named)

        return call

    monkeypatch.setattr(socket, "getaddrinfo", guarded(socket.getaddrinfo, lambda host, *_: host))
    for name in ("connect", "connect_ex"):
        real = getattr(socket.socket, name)
        monkeypatch.setattr(socket.socket, name, guarded(real, lambda _, address: address[0]))
    yield
    assert outside == []
