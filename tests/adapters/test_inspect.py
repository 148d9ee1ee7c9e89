import pytest

from tests.adapters.faults import BOULDER, CUT_OFF, FAULTS, WIN
from tests.adapters.teacher import Teacher
from tests.cli.running import craftworld
from tests.model_server import ModelServer

pytestmark = [pytest.mark.adapter, pytest.mark.usefixtures("loopback_only")]


def inspected(server, suite, logs, *, limits=(), **arguments):
    import inspect_ai

    (log,) = inspect_ai.eval(
        f"craftworld/{suite}",
        model="openai-api/local/test",
        model_base_url=server.url,
        model_args={"api_key": "none"},
        task_args=arguments,
        log_dir=str(logs),
        display="none",
        **dict(limits),
    )
    return log


@pytest.mark.parametrize(
    ("kind", "names", "steps"), [("drill", ["swap", "rune_lock"], 14), ("mission", ["trio"], 30)]
)
def test_its_score_is_ours(tmp_path, kind, names, steps):
    teacher, suite = Teacher(), f"{kind}s"
    for name in names:
        for seed in (1, 2):
            teacher.learn(seed, max_steps=steps, **{kind: name})
    flags = "--only", ",".join(names), "--seed", 1, "--episodes", 2, "--max-steps", steps
    with ModelServer(teacher) as server:
        ours = craftworld(suite, server.team, *flags, "--out", tmp_path / "ours", "--json").json
        calls = len(server.requests)
        arguments = {"only": names, "seed": 1, "episodes": 2, "settings": {"max_steps": steps}}
        log = inspected(server, suite, tmp_path, **arguments)
    assert log.status == "success", log.error
    assert len(server.requests) == 2 * calls
    score = ours["conditions"]["full"]["score"]["mean"]
    assert 0 < score < 100 and log.results.scores[0].metrics["mean"].value == pytest.approx(score)


def test_an_episode_that_a_limit_stops_has_no_score(tmp_path):
    with ModelServer(lambda request: "<action>wait</action>") as server:
        log = inspected(
            server, "drills", tmp_path, limits={"token_limit": 9}, only="well", episodes=1
        )
    assert log.status == "error" and "no score" in log.error.message


@pytest.mark.parametrize(("answer", "score"), [(WIN, 100), (CUT_OFF, 0)])
def test_a_reply_that_was_cut_off_is_played_as_wait(tmp_path, answer, score):
    with ModelServer(lambda request: answer) as server:
        log = inspected(server, "drills", tmp_path, only="boulder", episodes=1, settings=BOULDER)
    assert log.results.scores[0].metrics["mean"].value == score


@pytest.mark.parametrize("fault", FAULTS)
def test_a_provider_s_fault_gives_no_score(tmp_path, fault):
    with ModelServer(lambda request: FAULTS[fault]) as server:
        log = inspected(server, "drills", tmp_path, only="boulder", episodes=1, settings=BOULDER)
    assert log.status == "error" and server.requests
