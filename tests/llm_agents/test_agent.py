"""The agent in hand-built situations, with a stand-in for the client."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import craftworld
from craftworld.rules import ACTION, ACTIONS, FLOORS, GOOD, TILE
from craftworld.rules.observation import Status, as_records
from craftworld.settings import Settings
from craftworld.simulation.game import Game
from craftworld.text.chat import Reply
from craftworld.text.macros import action_or_macro
from craftworld.text.prompt import DEFAULT_TEMPLATE, Prompt
from craftworld.text.style import PromptStyle
from craftworld.turn import Message, Turn
from craftworld_llm.agents.agent import LlmAgent
from craftworld_llm.agents.controller import Controller
from craftworld_llm.agents.tally import Tally
from craftworld_llm.journal import WORDING, Call
from craftworld_llm.provider.client import Request

WAIT = "<action>wait</action>"
ALONE = {"num_agents": 1, "difficulty": "none"}
MACRO_WORDS = ["until", "despite", "talk", "name", "hurt", "enemy", "goods", "or", "7", "go_to"]


class Table:
    """Seat 0 answers with `replies`, the last one again and again. The other seats wait."""

    def __init__(self, *replies, briefings=None, settings=None, **style):
        settings = Settings.of(**settings or {})
        self.game = Game(settings, 1)
        self.body = self.game.world.agents[0]
        self.replies, self.calls = replies, []
        self.prompt = Prompt(DEFAULT_TEMPLATE, PromptStyle(**style), settings, briefings or {})
        self.agent = LlmAgent(self.prompt, Tally(self, Request("test", ())))

    def note_reply(self, failure):
        pass

    def oddities(self, call):
        return []

    async def call(self, request):
        conversation, messages, schema, *_ = request
        self.system, self.user = (message["content"] for message in messages)
        self.schema = schema
        self.calls.append(self.game.steps)
        reply = Reply(self.replies[min(len(self.calls), len(self.replies)) - 1])
        return Call(
            key="",
            model="",
            conversation=conversation,
            reply=reply,
            seconds=0,
            faults=[],
            wording=WORDING,
        )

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
    assert '"second"' in table.user and '"first"' not in table.user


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


def test_the_system_prompt_stays_from_step_to_step_and_grows_with_a_new_floor():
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


def test_the_schema_names_every_action_so_that_it_never_changes():
    table = Table(json.dumps({"action": "wait", "message": "hi", "signal": 2}), structured=True)
    assert table.play() == Turn("wait", 2, "hi")
    assert table.schema["properties"]["action"]["enum"] == list(ACTIONS)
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
    controller = Controller(table.prompt, Tally(table, Request("all", ())))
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
        ("go_to 3 14, until message", "go_to 3 14 until talk"),
        ("repeat wait until name or hurt", "repeat wait 60 until name"),
        ("go_to 3 14 despite hurt, enemies", "go_to 3 14 despite enemy hurt"),
        ("repeat wait 5 until dawn", None),
        ("north until talk", None),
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


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(MACRO_WORDS) | st.text(max_size=3), max_size=8).map(" ".join))
def test_a_macro_has_one_spelling_which_reads_as_itself(typed):
    for start in ("go_to 3 4 ", "repeat wait ", ""):
        macro = action_or_macro(start + typed)
        assert macro is None or action_or_macro(macro) == macro


@pytest.mark.parametrize(
    ("clause", "said", "why"),
    [
        ("until talk", "stop", "you heard a teammate"),
        ("until name", "Agent_0, stop", "a teammate named you"),
        ("until name", "agent_1, stop", None),
        ("", "agent_0, stop", None),
    ],
)
def test_talk_interrupts_a_macro_only_if_the_agent_chose_so(clause, said, why):
    table = Table(f"<action>repeat wait 6 {clause}</action>", macros=True)
    table.play(2)
    table.play(teammate_says=said)
    table.play(4)
    assert table.calls == [0, 3 if why else 6]
    assert (why or f'step 3: agent_1 said "{said}"') in table.user


@pytest.mark.parametrize(("clause", "calls"), [("", [0, 1]), ("despite hurt", [0, 3])])
def test_an_agent_may_go_on_when_hurt_and_then_reads_of_it(clause, calls):
    table = Table(
        f"<action>repeat wait 3 {clause}</action>", "<action>repeat wait</action>", macros=True
    )
    table.play()
    as_records(table.game.observations)["hurt"][0] = 4
    table.play(3)
    assert table.calls == calls and "you took 4 damage" in table.user


def test_a_long_macro_keeps_the_newest_talk_and_counts_the_rest():
    table = Table("<action>repeat wait 30</action>", macros=True, settings={"num_agents": 2})
    for step in range(31):
        table.play(teammate_says=f"note {step} ".ljust(400, "x"))
    kept = [step for step in range(30) if f"note {step} " in table.user]
    assert kept == list(range(kept[0], 30)) and len(kept) > 10
    assert f"({kept[0]} older lines are left out.)" in table.user


def test_an_earned_achievement_is_told_once_and_leaves_the_end_of_the_rule_book():
    table = Table("<action>east</action>", "<action>interact</action>", WAIT, settings=ALONE)
    table.draw(".T")
    table.play(2)
    before = table.system
    table.play()
    assert "the team earned collect_wood" in table.user and "achievements" not in table.user
    assert table.system == before.replace("collect_wood, ", "") != before
    assert before.index("collect_wood") > before.index("## Team tasks")


def test_a_swap_tells_the_agent_what_it_paid():
    table = Table("<action>request_stone</action>", "<action>offer_wood</action>", WAIT)
    table.body.goods[GOOD["wood"]] = table.game.world.agents[1].goods[GOOD["stone"]] = 1
    table.game.refresh()
    table.play(2)
    asyncio.run(table.agent.act(table.game.observations[0], ()))
    table.game.step([0, ACTION["accept"], 0])
    table.play()
    assert "accepted your swap: you got stone for your 1 wood" in table.user


def test_a_wordy_team_keeps_its_newest_talk():
    table = Table(WAIT, settings={"num_agents": 2})
    for step in range(9):
        table.play(teammate_says=f"note {step} ".ljust(400, "x"))
    assert "(Older talk is left out.)" in table.user
    assert [step for step in range(8) if f"note {step}" in table.user] == [4, 5, 6, 7]
    assert table.user.count("wait -> waited") == 8 + 1
