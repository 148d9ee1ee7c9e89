"""The manual builds as a site that can be searched, and a broken link fails the build."""

import re
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from tests.browser import browser, page  # noqa: F401

ROOT = Path(__file__).parents[1]


def build(*arguments):
    command = [sys.executable, "-m", "tools.manual", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "manual"
    built = build(folder, "--leaderboard")
    assert built.returncode == 0, built.stderr
    return folder


def test_the_manual_is_whole_searchable_and_asks_no_other_host(manual, page):  # noqa: F811
    # One test, as each worker that ran a part would build the manual again.
    promised = (ROOT / "tests/release/promised.txt").read_text()
    names = set(re.findall(r"^(craftworld\.[\w.]+)", promised, re.MULTILINE))
    reference = (manual / "docs/reference.html").read_text("utf-8")
    tuples = {f"craftworld.{it}" for it in ("ACHIEVEMENTS", "ACTIONS", "DRILLS", "MISSIONS")}
    assert names - set(re.findall(r'id="(.*?)"', reference)) == {
        *tuples,
        "craftworld.PROTOCOL_SEEDS",
    }

    page.set_viewport_size({"width": 390, "height": 800})
    for path in manual.rglob("*.html"):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        back = page.locator(".leaderboard-link").evaluate("link => link.href")
        assert back == (manual.parent / "index.html").as_uri()

    files = partial(SimpleHTTPRequestHandler, directory=manual.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        page.route(f"{site}/**", lambda route: route.continue_())
        page.route(f"{site}/favicon.ico", lambda route: route.fulfill())
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(f"{site}/manual/")
        page.get_by_placeholder("Search").fill("interquartile")
        page.keyboard.press("Enter")
        page.locator("#search-results").get_by_role("link", name="Evaluation").click()
        assert page.locator("h1").inner_text().startswith("Evaluation")
        server.shutdown()


def test_a_broken_link_or_an_unlisted_page_fails_the_build(tmp_path):
    (source := tmp_path / "source").mkdir()
    links = "[a](gone.md) [b](page.md#nowhere) [c](gone.py) [d](gone/) ![e](gone.png) [f](page.md)"
    (source / "README.md").write_text(f"# Top\n\n{links}\n")
    (source / "page.md").write_text("# Page\n")
    built = build(tmp_path / "out", "--source", source)
    assert built.returncode == 1 and not (tmp_path / "out/index.html").exists()
    for fault in ("gone.md", "nowhere", "gone.py", "gone/", "gone.png", "isn't included"):
        assert fault in built.stderr
