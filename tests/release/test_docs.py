"""The docs' examples run, cut short, and their links and flags exist."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from craftworld import evaluate
from craftworld_baselines.rllib.policies.snapshot import load_state
from tests.baselines.rllib.conftest import local_ray  # noqa: F401
from tests.cli.running import craftworld
from tests.model_server import ModelServer
from tests.release.surface import commands

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
MODELS = "gpt-6-sol", "gpt-6-luna", "gpt-5-nano"  # priced, and played by the test's own server
# These need a window, many minutes or a shell. Other tests run their like.
NOT_RUN = re.compile(r"^(audit|bench|leaderboard|play)|^watch(?!.*--export)|\$")
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def command_lines(script):
    lines = script.replace("\\\n", "").splitlines()
    return [line.removeprefix("craftworld ") for line in lines if line.startswith("craftworld ")]


def commands_to_run(page):
    lines = [line for script in blocks(page, "bash") for line in command_lines(script)]
    return [line for line in lines if not NOT_RUN.search(line)]


def commands_shown(page):
    scripts = [*blocks(page, "bash"), *re.findall(r"`(craftworld [^`\n]+)`", page.read_text())]
    return [line for script in scripts for line in command_lines(script)]


def trains(page):
    return any(line.startswith("train ") for line in commands_to_run(page))


def each_page(has):
    """A case for each page that `has` something to check, so that no case passes by default."""
    pages = [page for page in PAGES if has(page)]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def shortened(line, page, url):
    # Servers and clusters are left out: the test's own process and server stand in for them.
    words = shlex.split(re.sub(r"@http\S+|--(address|env-runners) \S+", "", line), comments=True)
    if words[0] == "train":  # for one iteration
        origin = words[words.index("--from") + 1] if "--from" in words else None
        trained = load_state(Path(origin)).header.steps if origin else 0
        words += ["--stop-at", trained + 1, "--evaluation-episodes", 1]
    talks = "llm:" in line
    if talks:
        for stand_in, model in zip(("MODEL|ONE|STRONG", "TWO|WEAK", "THREE"), MODELS, strict=True):
            words = [re.sub(rf"llm:({stand_in})\b", f"llm:openai/{model}", it) for it in words]
        words += ["--api-base", url, *["--dry-run"] * (words[0] == "study")]
    if words[0] in ("eval", "ablate", "study") and "craftworld submit" not in page.read_text():
        words += ["--episodes", 2 if "shuffled" in line else 1, "--jobs", 1]
        if words[0] != "study" or words[1] == "solo-gap":
            words += ["--max-steps", 2 if talks else 420]
        if "--relay" in words:  # which must come before the last step
            words += ["--relay", 1]
    if talks and words[0] == "missions":
        words += ["--episodes", 1, "--max-steps", 2]
    return words


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """A folder with the agent and the result that pages take from the one on evaluation."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    (agent,) = (it for it in blocks(ROOT / "docs/evaluation.md", "python") if "# mine.py" in it)
    Path("mine.py").write_text(agent)
    for folder in ("leaderboard/descriptions", "baselines/recipes", "examples"):
        shutil.copytree(ROOT / folder, folder)


def run_commands(page):
    with ModelServer(lambda request: "<action>north</action>") as server:
        for line in commands_to_run(page):
            outcome = craftworld(*shortened(line, page, server.url))
            assert outcome.status == 0, (line, outcome.err)


@each_page(lambda page: commands_to_run(page) and not trains(page))
def test_commands_run(page, workplace):
    run_commands(page)


@pytest.mark.slow
@pytest.mark.usefixtures("local_ray")
@each_page(trains)
def test_training_commands_run(page, workplace):
    shutil.copytree(ROOT / "checkpoints", "checkpoints")
    run_commands(page)


@each_page(lambda page: blocks(page, "python"))
def test_python_runs(page, workplace):
    for code in blocks(page, "python"):
        if "results/scripted" in code:
            evaluate("scripted", episodes=1, max_steps=200, out="results/scripted")
        short = code.replace("episodes=20", "episodes=1, max_steps=50")
        exec(compile(short, str(page), "exec"), {"__name__": "example"})


@each_page(commands_shown)
def test_commands_and_flags_exist(page):
    known = commands()
    for line in commands_shown(page):
        words = shlex.split(line, comments=True)
        command = known.get(" ".join(words[:2])) or known[words[0]]
        flags = {flag for it in command.params for flag in (*it.opts, *it.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= {*flags, "--help"}, line


@each_page(lambda page: LINK.search(page.read_text()))
def test_links_lead_somewhere(page):
    for path, anchor in LINK.findall(page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings
            }
