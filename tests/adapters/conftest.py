from tests.llm_agents.conftest import loopback_only  # noqa: F401
