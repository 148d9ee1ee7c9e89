import re

import pytest

from craftworld.replay.frames import CHUNK_FRAMES
from craftworld.rules.constants import RUNES
from craftworld.simulation.messages import FILLER
from craftworld.turn import Turn
from craftworld.viewer.heard import heard_signals, signal_text, talk_lines
from craftworld.viewer.knowers import sending_text
from craftworld.viewer.lines import Line
from tests.diagnosis.teams import Silent, Writing
from tests.viewer.episodes import AWKWARD, Caller, Talker, played


def talk(communication, steps=6):
    return talk_lines(played(Caller, steps, communication=communication))


def test_a_clear_channel_needs_no_remark():
    assert talk("full") == [Line(3, "message", (0,), "moon"), Line(3, "signal", (0,), "signal 5")]


@pytest.mark.parametrize("communication", ["none", "drop:1", "range:0"])
def test_what_did_not_arrive_is_only_sent(communication):
    assert [(it.step, it.text, it.sent, it.note) for it in talk(communication)] == [
        (3, "", "moon", "nobody heard"),
        (3, "", "signal 5", "nobody heard"),
    ]


def test_scrambled_talk_shows_what_arrived():
    message, signal = talk("scrambled")
    frame = played(Caller, 6, communication="scrambled").frame(3)
    heard = heard_signals(frame.agents[1:2])[0]
    assert heard != 5
    assert (message.text, message.sent) == (FILLER, "moon")
    assert (signal.text, signal.sent) == (f"signal {heard}", "signal 5")


def test_noise_is_not_put_down_to_its_sender():
    message, *signals = talk("noise")
    assert (message.text, message.sent) == ("", "moon")
    unsent = [it for it in signals if (it.step, it.seats) != (3, (0,))]
    assert len(unsent) > 10
    assert {(it.note, it.sent) for it in unsent} == {("noise: nothing was sent", "")}


def test_late_talk_stands_where_it_arrived_or_at_the_end():
    assert [(it.step, it.text, it.note) for it in talk("delay:2")] == [
        (5, "moon", "2 steps late"),
        (5, "signal 5", "2 steps late"),
    ]
    assert [(it.step, it.text) for it in talk("delay:9")] == [(6, ""), (6, "")]


def secret_lines(agent="scripted", drill="rune_lock", **settings):
    replay = played(agent, 100, drill=drill, difficulty="hard", **settings)
    return replay, [it for it in talk_lines(replay) if it.kind == "secret"]


@pytest.mark.parametrize("drill", ["rune_lock", "causeway"])
def test_a_secret_is_paired_with_the_signal_chosen_on_seeing_it(drill):
    replay, lines = secret_lines(drill=drill)
    assert len(lines) == 5  # one for each answer, also where two in a row are the same
    for line in lines:
        secret = replay.frame(line.step).agents["secret"][line.seats[0]]
        seen = RUNES[secret - 1] if drill == "rune_lock" else f"lane {secret}"
        assert line.text == f"sees {seen}, sends {replay.record.signals[line.step, line.seats[0]]}"


@pytest.mark.parametrize(
    ("agent", "communication", "ending"),
    [
        ("scripted", "drop:1", r"sends \d+ \(nobody heard\)"),
        ("scripted", "scrambled", r"sends \d+ \(heard as \d+\)"),
        ("scripted", "delay:2", r"sends \d+ \(2 steps late\)"),
        (Silent, "full", "sends nothing"),
        (Writing, "full", r"says “0 \1”"),
        (Writing, "scrambled", r"says “0 \1” \(scrambled\)"),
    ],
)
def test_a_secret_s_line_says_what_became_of_what_was_sent(agent, communication, ending):
    _, lines = secret_lines(agent, communication=communication)
    assert re.fullmatch(rf"sees (\w+), {ending}", lines[0].text)


def test_a_quoted_message_is_short_and_stays_text():
    for message in AWKWARD:
        text = sending_text(3, message)
        assert text.isprintable()
        assert len(text) < 65


class Chatter(Talker):
    def act(self, observation, inbox):
        return Turn(super().act(observation, inbox).action, 1 + self.steps % 7, f"at {self.steps}")


@pytest.mark.parametrize(
    ("communication", "seats"), [("range:3", 8), ("drop:0.5", 2), ("scrambled", 4), ("delay:3", 3)]
)
def test_lines_agree_with_what_each_seat_was_given(communication, seats):
    steps = CHUNK_FRAMES + 5 if seats == 3 else 25
    replay = played(Chatter, steps, communication=communication, num_agents=seats)
    told = {
        (line.step, seat, *line.seats, line.text)
        for line in talk_lines(replay)
        for seat in set(range(seats)) - {*line.seats, *line.missed_by}
    }
    given = set()
    for frame in replay.frames():
        for seat, inbox in enumerate(frame.inboxes):
            signals = heard_signals(frame.agents[seat : seat + 1]).items()
            heard = [*inbox, *((sender, signal_text(it)) for sender, it in signals)]
            given |= {(frame.step, seat, *it) for it in heard}
    assert len(given) > steps
    assert told == given
