"""Macros with six seats, through the command and the test server."""

import re

from tests.cli.running import craftworld
from tests.llm_agents.models import moment, run
from tests.model_server import ModelServer


def test_a_sextet_gathers_by_macros_and_reads_of_the_tasks_that_it_passed(tmp_path):
    def walker(request):
        step, seat = moment(request)
        action = "repeat wait" if step else f"go_to {22 + seat} 24"
        return f"<action>{action} despite hurt enemy</action><signal>{seat + 1}</signal>"

    with ModelServer(walker) as server:
        flags = "--macros", "--mission", "sextet", "--no-messages"
        summary = run(server.team, tmp_path, *flags, steps=60).json
    assert summary["statistics"]["calls"] == 2 * 6
    woken = {moment(it)[1]: it.prompt for it in server.requests[6:]}
    for seat in range(6):
        assert re.search(rf"go_to {22 + seat} 24 .* steps: arrived", woken[seat])
        heard = re.findall(r"step 1: agent_(\d) signalled", woken[seat])
        assert {*map(int, heard), seat} == set(range(6))
        assert "until name" not in woken[seat]
    assert any(re.search(r"step \d+: you saw \w+ \(\d+,\d+\)", it) for it in woken.values())
    assert craftworld("verify", tmp_path).status == 0
