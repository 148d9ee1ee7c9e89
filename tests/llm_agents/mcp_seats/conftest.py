import pytest

from craftworld_llm.mcp_seats import server


@pytest.fixture(autouse=True)
def no_lingering(monkeypatch):
    """Spare each test the last seconds of its server."""
    monkeypatch.setattr(server, "LINGER", 0)
