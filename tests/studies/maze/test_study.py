import pytest

from tests.cli.running import craftworld
from tests.local_model import local_model, ollama  # noqa: F401
from tests.model_server import ModelServer
from tests.studies.scripts import answer_as_scripted, means


def maze(team, *flags):
    return craftworld("study", "maze", team, "--json", *flags)


@pytest.mark.parametrize("mode", ["dialogue", "checked"])
def test_sharing_maps_solves_every_maze_and_muting_does_clearly_worse(mode):
    findings = maze("scripted", "--mode", mode, "--episodes", 40).json
    success = means(findings, "success")
    assert success["pair"] == success["solo-full"] == success["solo-halves"] == 1
    assert findings["effects"]["pair - muted"]["success"]["low"] > 0.2


def test_mixed_pairs_and_relays_seat_the_right_players(tmp_path):
    flags = "--conditions", "mixed,relay", "--relay", 4, "--episodes", 1, "--seed", 0
    findings = maze("random,scripted", "--mode", "checked", "--out", tmp_path, *flags).json

    def speakers(condition):
        lines = (tmp_path / "transcripts" / condition / "0.txt").read_text().splitlines()
        return [line.split()[2][1] for line in lines if line.startswith("player")]

    assert list(findings["conditions"]) == ["pair-B", "mixed-AB", "mixed-BA", "relay-4"]
    assert list(findings["effects"]) == ["mixed-AB - mixed-BA", "relay-4 - pair-B"]
    assert speakers("mixed-AB")[:2] == list("rs") and speakers("mixed-BA")[:2] == list("sr")
    assert speakers("relay-4")[:4] == list("rrrr") and set(speakers("relay-4")[4:]) == {"s"}


def test_a_model_plays_and_grades_through_litellm(tmp_path):
    flags = "--episodes", 1, "--conditions", "solo,pair", "--out", tmp_path
    with ModelServer(answer_as_scripted) as server:
        findings = maze(server.team, *flags).json
    assert set(means(findings, "success").values()) == {1}
    assert findings["players"]["grader"]["name"] == "llm:openai/test"
    assert findings["statistics"]["calls"] == len(server.requests)


def test_a_grader_that_cannot_be_read_is_reported(tmp_path):
    flags = "--episodes", 2, "--conditions", "pair", "--out", tmp_path
    with ModelServer(lambda request: "They went east.") as server:
        findings = maze("scripted", "--grader", server.team, *flags).json
    assert findings["conditions"]["pair"]["graded"] == 0
    assert "no readable route for 2 dialogues" in findings["notes"][0]
    assert len(server.requests) == 4


@pytest.mark.parametrize(("route", "reported"), [("[[40, 40], [40, 41]]", True), ("[]", False)])
def test_a_route_that_no_convention_places_is_reported(route, reported, tmp_path):
    flags = "--episodes", 1, "--conditions", "muted", "--out", tmp_path
    with ModelServer(lambda request: f"<route>{route}</route>") as server:
        findings = maze("scripted", "--grader", server.team, *flags).json
    assert findings["trials"]["muted"][0]["outcome"] == 0
    assert ("no known convention" in findings["notes"][0]) == reported


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("scripted --mode check", "did you mean 'checked'"),
        ("scripted --relay 2", "a relay needs two players"),
        ("scripted,random --relay 50", "bad --relay"),
        ("scripted,random --relay two", "bad --relay"),
        ("scripted --conditions mute", "did you mean 'muted'"),
        ("scripted --mode checked --grader scripted", "needs no grader"),
        ("scripted,random,llm:x", "at most 2 players"),
        ("scripted --size 3", "found no 3×3 maze"),
        ("scripted --temperature 1", "no player in scripted takes the option"),
        ("scriptd", "did you mean 'scripted'"),
    ],
)
def test_mistakes_get_one_line(arguments, cause):
    assert cause in maze(*arguments.split()).refusal


@pytest.mark.local_model
def test_a_real_model_plays_a_few_turns(local_model, tmp_path):  # noqa: F811
    flags = "--conditions", "pair", "--episodes", 1, "--max-turns", 4, "--max-tokens", 24
    findings = maze(local_model, *flags, "--out", tmp_path).json
    (trial,) = findings["trials"]["pair"]
    assert findings["statistics"]["calls"] > trial["replies"] > 0
    assert findings["statistics"]["output_tokens"] > 0
