"""The agent in hand-built situations, with a stand-in for the client."""

import asyncio
import json

import pytest

import craftworld
from craftworld.rules import ACTION, FLOORS, GOOD, TILE
from craftworld.rules.observation import Status
from craftworld.settings import Settings
from craftworld.simulation.game import Game
from craftworld.text.chat import Reply
from craftworld.turn import Message, Turn
from craftworld_llm.agent import LlmAgent
from craftworld_llm.controller import Controller
from craftworld_llm.macros import action_or_macro
from craftworld_llm.options import PromptStyle
from craftworld_llm.prompt import DEFAULT_TEMPLATE, Prompt
from craftworld_llm.tally import Tally

WAIT = "<action>wait</action>"


class Table:
    """Seat 0 answers with `replies`, the last one again and again. The other seats wait."""

    def __init__(self, *replies, briefings=None, settings=None, **style):
        settings = Settings.of(**settings or {})
        self.game = Game(settings, 1)
        self.body = self.game.world.agents[0]
        self.replies, self.calls = replies, []
        self.prompt = Prompt(DEFAULT_TEMPLATE, PromptStyle(**style), settings, briefings or {})
        self.agent = LlmAgent(self.prompt, Tally(self, "test"))

    async def ask(self, conversation, messages, schema):
        self.system, self.user = (message["content"] for message in messages)
        self.schema = schema
        self.calls.append(self.game.steps)
        return Reply(self.replies[min(len(self.calls), len(self.replies)) - 1])

    def play(self, steps=1, teammate_says=""):
        others = self.game.settings.num_agents - 1
        for _ in range(steps):
            turn = asyncio.run(self.agent.act(self.game.observations[0], self.game.inboxes[0]))
            messages = [turn.message, *[teammate_says] * others]
            self.game.step([ACTION[turn.action], *[0] * others], None, messages)
        return turn

    def draw(self, *rows):
        """Lay rows of `.`, `#` and `T` with the agent on the first cell, inside a wall."""
        tiles, top, left = self.game.world.floors[0].tiles, self.body.row, self.body.column
        tiles[top - 1 : top + len(rows) + 1, left - 1 : left + len(rows[0]) + 1] = TILE["brick"]
        for south, row in enumerate(rows):
            names = [{".": "grass", "#": "brick", "T": "tree"}[mark] for mark in row]
            tiles[top + south, left : left + len(row)] = [TILE[name] for name in names]
        self.game.refresh()


def test_history_is_in_order_and_only_so_long():
    table = Table(f"{WAIT}<message>mine</message>", history=2, settings={"num_agents": 2})
    table.play(4, teammate_says="theirs")
    history = table.user.split("\n\n")[0].splitlines()[1:]
    assert [line.split()[1] for line in history[::3]] == ["1", "2"]
    assert history[0].endswith('agent_1 said "theirs"')
    assert history[1:3] == ["  wait -> waited", '  you said "mine"']


def test_notes_last_until_they_are_replaced():
    table = Table(f"{WAIT}<notes>first</notes>", WAIT, f"{WAIT}<notes>second</notes>")
    table.play(3)
    assert '"first"' in table.user
    table.play()
    assert '"second"' in table.user and "first" not in table.user


@pytest.mark.parametrize(
    ("style", "tag", "trace"),
    [
        ({"no_messages": True}, "<message>", "xyzzy"),
        ({"no_scratchpad": True}, "<notes>", "plugh"),
        ({"no_reasoning": True}, "<reasoning>", None),
        ({"history": 0}, None, "recent steps"),
    ],
)
def test_an_ablation_removes_its_part_even_if_the_model_writes_it(style, tag, trace):
    reply = f"{WAIT}<message>xyzzy</message><notes>plugh</notes>"
    full, lesser = Table(reply), Table(reply, **style)
    seen = [f"{table.play(2)} {table.user}" for table in (full, lesser)]
    assert tag is None or (tag in full.system and tag not in lesser.system)
    assert trace is None or (trace in seen[0] and trace not in seen[1])


def test_the_system_prompt_changes_only_with_a_new_floor():
    table = Table("<action>south</action>", settings={"num_agents": 1})
    table.play()
    first = table.system
    table.play(3)
    assert table.system == first
    table.draw(".", ".")
    table.game.world.floors[0].tiles[table.body.row + 1, table.body.column] = TILE["stairs_down"]
    table.game.refresh()
    table.replies = ("<action>interact</action>",)
    table.play(2)
    assert FLOORS[1].creatures[1] in table.system and FLOORS[1].creatures[1] not in first


def test_a_sleeper_makes_no_call_and_later_reads_what_it_missed():
    table = Table("<action>sleep</action>", WAIT, history=0)
    table.body.goods[GOOD["energy"]] -= 1
    table.game.refresh()
    table.play(teammate_says="wake up")
    while table.body.status == Status.ASLEEP:
        table.play()
    assert table.calls == [0] and table.game.steps > 1
    table.play()
    assert 'step 1: agent_1 said "wake up"' in table.user


@pytest.mark.parametrize(
    ("settings", "style", "calls"),
    [
        ({}, {}, [0]),
        ({}, {"no_messages": True}, [0]),
        ({"communication": "none"}, {}, []),
        ({"signals": 0}, {"no_messages": True}, []),
    ],
)
def test_a_downed_agent_is_asked_only_if_it_can_speak(settings, style, calls):
    table = Table(WAIT, settings=settings, **style)
    table.body.status = Status.DOWN
    table.game.refresh()
    table.play()
    assert table.calls == calls


def test_partners_briefings_are_shown_once():
    table = Table(WAIT, briefings={1: "3 means come", 2: "3 means come"})
    table.play()
    assert "## About agent_1 and agent_2\n3 means come" in table.system


def test_structured_replies_are_held_to_legal_actions():
    table = Table(json.dumps({"action": "wait", "message": "hi", "signal": 2}), structured=True)
    assert table.play() == Turn("wait", 2, "hi")
    legal = table.user.split("Legal actions: ")[1].split(", ")
    assert table.schema["properties"]["action"]["enum"] == legal
    assert "JSON" in table.system and "<action>" not in table.system


def test_a_successor_remembers_what_it_watched():
    table = Table(WAIT)
    table.agent.watch(table.game.observations[0], (Message(1, "hi"),), Turn("wait", notes="plan"))
    table.game.step([0, 0, 0])
    table.play()
    assert table.calls == [1] and '"hi"' in table.user and '"plan"' in table.user


def test_a_controller_moves_every_seat_with_one_call():
    reply = """<think><agent_2><action>west</action></agent_2></think>
    <agent_0><action>north</action></agent_0><agent_1><action>south</action></agent_1>"""
    table = Table(reply)
    controller = Controller(table.prompt, Tally(table, "all"))
    turns = asyncio.run(controller.act(table.game.observations, table.game.inboxes))
    assert [turn.action for turn in turns] == ["north", "south", "wait"]
    assert table.user.count("You are agent_") == 3
    counts = controller.statistics()
    assert (counts["calls"], counts["parsed"], counts["failed_no_action"]) == (1, 0, 1)


@pytest.mark.parametrize(
    ("typed", "macro"),
    [
        ("Go to (3, 14)", "go_to 3 14"),
        ("`go_to x=3 y=14`", "go_to 3 14"),
        ("repeat Move North 5", "repeat north 5"),
        ("north", "north"),
        ("go_to 314", None),
        ("go_to -3 14", None),
        ("go_to 3 99", None),
        ("go_to y=3 x=14", None),
        ("repeat mine 5", None),
        ("repeat north -5", None),
        ("repeat north 0", None),
    ],
)
def test_macro_spellings(typed, macro):
    assert action_or_macro(typed) == macro


def test_macros_are_unknown_unless_switched_on():
    table = Table("<action>repeat north</action>")
    assert table.play().action == "wait"
    assert table.agent.statistics()["failed_unknown_action"] == 1


def test_go_to_walks_round_walls_and_faces_its_goal():
    table = Table(macros=True, settings={"num_agents": 1, "difficulty": "none"})
    table.draw(".#T", ".#.", "...")
    seen = craftworld.unpack(table.game.observations[0])
    goal = f"go_to {seen['column'] + 2} {seen['row']}"
    table.replies = (f"<action>{goal}</action>", "<action>interact</action>")
    table.play(6)
    assert table.calls == [0, 5]
    assert f"{goal} ended after 5 steps: arrived" in table.user
    assert table.body.goods[GOOD["wood"]] == 1


def test_go_to_with_no_way_costs_one_step():
    table = Table("<action>go_to 0 0</action>", macros=True, settings={"num_agents": 1})
    table.draw(".")
    assert table.play(2).action == "wait"
    assert table.calls == [0, 1] and "no way" in table.user


def test_repeat_stops_at_its_count_or_a_wall():
    replies = "<action>repeat wait 3</action>", "<action>repeat east</action>", WAIT
    table = Table(*replies, macros=True, settings={"num_agents": 1})
    table.draw("...")
    table.play(7)
    assert table.calls == [0, 3, 5, 6]


def test_a_message_interrupts_a_macro():
    table = Table("<action>repeat wait</action>", macros=True)
    table.play(2)
    table.play(teammate_says="stop")
    table.play()
    assert table.calls == [0, 3] and "you heard a teammate" in table.user


def test_a_wordy_team_keeps_its_newest_talk():
    table = Table(WAIT, settings={"num_agents": 2})
    for step in range(9):
        table.play(teammate_says=f"note {step} ".ljust(400, "x"))
    assert "(Older talk is left out.)" in table.user
    assert [step for step in range(8) if f"note {step}" in table.user] == [4, 5, 6, 7]
    assert table.user.count("wait -> waited") == 8 + 1
