"""What teammates heard, beside what was sent.

What was heard comes from the agents' own observations and inboxes, so it holds for any channel.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from craftworld.replay import Replay, Text
from craftworld.replay.frames import CHUNK_FRAMES
from craftworld.rules.observation import Bearing
from craftworld.text.wording import agent_name
from craftworld.turn import Message
from craftworld.viewer.knowers import Sighting, secrets_seen, sending_text, without_reminders
from craftworld.viewer.lines import Line


def heard_signals(agents: np.ndarray) -> dict[int, int]:
    """Return, by sender, the signals that reached any of the OBSERVATION records `agents`."""
    mates = agents["teammates"]
    heard = mates[(mates["bearing"] != Bearing.ABSENT) & (mates["signal"] > 0)]
    return dict(zip(heard["seat"].tolist(), heard["signal"].tolist(), strict=True))


def delivered(inboxes: Sequence[Sequence[Message]]) -> list[Message]:
    """Return each message in the seats' `inboxes` once, however many seats it reached."""
    return list(dict.fromkeys(message for inbox in inboxes for message in inbox))


def signal_text(signal: int) -> str:
    """Return the words for `signal`, and none for silence."""
    return f"signal {signal}" if signal else ""


def delay_of(replay: Replay) -> int:
    """Return the steps for which `replay`'s channel holds back what is sent."""
    channel = replay.record.settings.channel
    return channel.amount if channel.mode == "delay" else 0


def talk_lines(replay: Replay) -> list[Line]:
    """Return a line for each message of `replay`, and for each change of an agent's signal.

    Such a line stands at the step at which it arrived, or would have. What was still on its way
    when the episode ended stands at the last step, as unheard. A knower also gets a line for each
    secret that it sees, and for what it sends on seeing it. That stands at the step of sending.
    """
    record, delay = replay.record, delay_of(replay)
    seats = len(record.team)
    # By the step of arrival and the sender: the signal sent, the one heard, a bit for each hearer
    signals = np.zeros((record.steps + 1 + delay, seats, 3), np.uint8)
    signals[1 + delay :, :, 0] = record.signals
    messages: dict[tuple[int, int], tuple[str, int]] = {
        (step + 1 + delay, seat): ("", 0) for (step, seat), it in record.texts.items() if it.message
    }
    sightings: list[Sighting] = []
    for chunk in map(replay.chunk, range(record.steps // CHUNK_FRAMES + 1)):
        _add_heard(signals[chunk.steps.start : chunk.steps.stop], chunk.agents)
        sightings += secrets_seen(chunk.agents, chunk.steps.start)
        for (step, seat), inbox in chunk.inboxes.items():
            for sender, text in inbox:
                messages[step, sender] = text, messages.get((step, sender), ("", 0))[1] | 1 << seat

    def line(step: int, kind: str, sender: int, sent: str, heard: str, hearers: int) -> Line:
        note, missed_by = _reach(sender, hearers, seats, delay, bool(sent))
        step, sent = min(step, record.steps), "" if sent == heard else sent
        return Line(step, kind, (sender,), heard, "", sent, note, missed_by)

    lines = []
    for (step, sender), (heard, hearers) in sorted(messages.items()):
        sent = record.texts.get((step - 1 - delay, sender), Text()).message
        lines.append(line(step, "message", sender, sent, heard, hearers))
    for step, sender, own, arrived, hearers in _changes(signals):
        lines.append(line(step, "signal", sender, signal_text(own), signal_text(arrived), hearers))

    def knower_line(seen: Sighting) -> Line:
        arrival, seat = seen.step + 1 + delay, seen.seat
        if seen.step == record.steps:
            return Line(seen.step, "secret", (seat,), seen.text, seen.task)
        signal, arrived, hearers = signals[arrival, seat].tolist()
        message = record.texts.get((seen.step, seat), Text()).message
        heard, readers = messages.get((arrival, seat), ("", 0))
        note = ""
        if signal or message:
            note, _ = _reach(seat, hearers * bool(signal) | readers, seats, delay, True)
        if signal and arrived not in (0, signal):
            note = f"heard as {arrived}"
        elif heard not in ("", message):
            note = "scrambled"
        text = f"{seen.text}, {sending_text(signal, message)}" + f" ({note})" * bool(note)
        return Line(seen.step, "secret", (seat,), text, seen.task)

    return lines + list(without_reminders(sightings, map(knower_line, sightings)))


def _add_heard(signals: np.ndarray, agents: np.ndarray) -> None:
    """Note what each sender's teammates heard, from OBSERVATION records shaped [frames, seats]."""
    seats = agents.shape[1]
    for hearer in range(seats):
        senders = (hearer + np.arange(1, seats)) % seats  # the order of a seat's teammates
        heard = agents["teammates"]["signal"][:, hearer, : seats - 1]
        signals[:, senders, 1] = np.maximum(signals[:, senders, 1], heard)
        signals[:, senders, 2] |= (heard > 0).astype(np.uint8) << hearer


def _changes(signals: np.ndarray) -> Iterator[list[int]]:
    """Yield the step, the sender and the entry wherever an entry changes, except to silence."""
    changed = np.diff(signals, axis=0, prepend=0).any(axis=-1) & signals.any(axis=-1)
    yield from np.column_stack([np.argwhere(changed), signals[changed]]).tolist()


@functools.cache
def _reach(
    sender: int, hearers: int, seats: int, delay: int, was_sent: bool
) -> tuple[str, tuple[int, ...]]:
    """Return a note on what the channel did, and the teammates that heard nothing."""
    missed_by = tuple(it for it in range(seats) if it != sender and not hearers >> it & 1)
    if not hearers:
        return "nobody heard", missed_by
    if not was_sent:
        return "noise: nothing was sent", missed_by
    if missed_by:
        return f"missed by {', '.join(map(agent_name, missed_by))}", missed_by
    return f"{delay} step{'s' * (delay != 1)} late" if delay else "", missed_by
