import contextlib
import io
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.documents import Damaged
from craftworld.errors import UserError
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.replay import Replay, read_replay, write_witness
from craftworld.replay.archive import Archive, Limits, pack
from craftworld.replay.replay import LIMITS
from craftworld.replay.verify import Mismatch, verify_file, verify_replay
from craftworld.rules import ACHIEVEMENTS
from craftworld.rules.observation import OBSERVATION
from craftworld.settings import Settings
from tests.replay.tampering import damaged_archive, edit_json, members_of, rewrite, set_byte


def test_an_untouched_replay_and_witness_verify(path, record, tmp_path):
    write_witness(tmp_path / "witness", record)
    assert verify_file(path).header == verify_file(tmp_path / "witness").header == record.header


def test_the_compressor_does_not_matter(path, content):
    path.write_bytes(pack(members_of(path), level=1))
    assert path.read_bytes() != content
    verify_file(path)


def test_an_altered_action_is_named(path, record):
    set_byte(path, "actions", record.steps + 20, lambda action: int(action == 0))
    with pytest.raises(Mismatch, match=r"at step 21, the frame shows agent_1's action as \w+, but"):
        verify_file(path)


def test_an_altered_signal_is_named(path):
    set_byte(path, "signals", 4, lambda signal: 9)
    with pytest.raises(Mismatch, match=r"at step 5, agent_1's teammates.signal\[1\] is 5, not 9"):
        verify_file(path)


def test_an_altered_message_is_named(path):
    rewrite(path, "texts.jsonl", lambda text: text.replace(b"0\\n3", b"0\\n4", 1))
    with pytest.raises(Mismatch, match="at step 3, agent_1's inbox"):
        verify_file(path)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda it: it["score"].update(total=99.0), r"score.total is 99.0, not \d"),
        (lambda it: it["achievements"].append(ACHIEVEMENTS[-1].name), "achievements has"),
        (lambda it: it.update(complete=False), "complete is False, not True"),
        (lambda it: it["checkpoints"].pop(), "checkpoints has"),
        (lambda it: it["settings"].update(shared_reward=True), "seed and settings"),
        (lambda it: it.update(seed=8), "at step 0"),
    ],
)
def test_an_altered_header_is_named(path, edit, cause):
    edit_json(path, "header.json", edit)
    with pytest.raises(Mismatch, match=cause):
        verify_file(path)


def test_an_altered_frame_is_named(path):
    set_byte(path, "frames/0", OBSERVATION.fields["goods"][1] + 2, lambda count: count + 1)
    with pytest.raises(Mismatch, match=r"at step 0, agent_0's goods\[2\] is \d+, not \d+"):
        verify_file(path)


def test_a_witness_names_the_stretch_that_was_altered(path, record):
    write_witness(path, record)
    set_byte(path, "actions", 50, lambda action: int(action == 0))
    with pytest.raises(Mismatch, match="between steps 0 and 100"):
        verify_file(path)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.data())
def test_no_change_to_a_frame_goes_unseen(content, data):
    members = members_of(io.BytesIO(content))
    chunk = bytearray(members["frames/0"])
    chunk[data.draw(st.integers(0, len(chunk) - 1))] ^= data.draw(st.integers(1, 255))
    archive = Archive(pack(members | {"frames/0": bytes(chunk)}, level=1), "it", LIMITS)
    with pytest.raises(Damaged):
        verify_replay(Replay(archive))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.data())
def test_a_corrupt_file_is_refused_cleanly_or_reads_the_same(content, record, data):
    broken = bytearray(content)
    # The directory at the end is where the zip reader itself can be led astray.
    place = data.draw(st.integers(0, len(broken) - 1) | st.integers(-400, -1))
    broken[place] ^= data.draw(st.integers(1, 255))
    with contextlib.suppress(UserError):
        replay = Replay(Archive(bytes(broken), "it", LIMITS))
        assert replay.frame(record.steps).step == record.steps
        assert replay.record.header == record.header
        assert replay.record.texts == record.texts


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data())
def test_a_damaged_replay_is_refused_or_holds_the_same_episode(content, record, data):
    broken = damaged_archive(data.draw, content)
    with contextlib.suppress(UserError):
        replay = Replay(Archive(broken, "it", LIMITS))
        assert all(0 <= event.step <= replay.record.steps for event in replay.events)
        assert replay.frame(replay.record.steps).step == replay.record.steps
        verify_replay(replay)
        assert (replay.record.score, replay.record.seed) == (record.score, record.seed)
        assert replay.record.actions.tolist() == record.actions.tolist()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(b"\x80\x04pickle"), "not a craftworld file"),
        (lambda path: path.write_bytes(pack({"notes.txt": b""})), "not a craftworld replay"),
        (lambda path: path.write_bytes(path.read_bytes()[:-50]), "cut off"),
        (lambda path: path.unlink(), "No such file"),
        (lambda path: edit_json(path, "header.json", lambda it: it.update(format=2)), "upgrade"),
        (lambda path: edit_json(path, "header.json", lambda it: it.update(rules=2)), "rules ver"),
        (lambda path: edit_json(path, "header.json", lambda it: it.pop("seed")), "bad seed"),
        (lambda path: rewrite(path, "header.json", lambda _: b"[" * 99_999), "not valid JSON"),
        (lambda path: rewrite(path, "actions", lambda it: it[1:]), "bytes for"),
        (lambda path: set_byte(path, "actions", 0, lambda _: 200), "holds 200 for agent_0"),
        (lambda path: rewrite(path, "texts.jsonl", lambda _: b'[0,9,"","",""]'), "line 1"),
        (lambda path: rewrite(path, "frames/0", lambda it: it[:-1]), "frames of steps 0 to"),
        (lambda path: set_byte(path, "frames/0", 0, lambda _: 250), "frames of steps 0 to"),
        (lambda path: rewrite(path, "inboxes/0.json", lambda _: b"[[1,9,0,0]]"), "corrupt"),
        (lambda path: rewrite(path, "inboxes/0.json", lambda it: it + b"]"), "corrupt"),
    ],
)
def test_a_bad_file_gets_its_cause(path, damage, cause):
    damage(path)
    with pytest.raises(UserError, match=cause) as refusal:
        read_replay(path).frame(0)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", ["../up", "/etc/x", "a/../../b", "C:\\x", "a\\b", ".hidden"])
def test_a_path_that_could_leave_the_archive_is_refused(name):
    with pytest.raises(Damaged, match="unsafe path"):
        Archive(pack({name: b""}), "it", LIMITS)


def test_a_member_that_lies_about_its_size_is_not_inflated():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bomb", bytes(30_000_000))
        archive.getinfo("bomb").file_size = 10
    tracemalloc.start()
    with pytest.raises(Damaged, match="corrupt"):
        Archive(buffer.getvalue(), "it", Limits(10**6, 100, 1)).read("bomb", 100)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1_000_000


@pytest.mark.parametrize("row", [b'[1,0,1,""],', b"[],", b"[", b" "])
def test_a_huge_inbox_is_refused_without_being_parsed(path, row):
    rewrite(path, "inboxes/0.json", lambda _: b"[" + row * 1_000_000 + b"[]]")
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="corrupt"):
            read_replay(path).frame(0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * len(row) * 1_000_000 + 10_000_000


@pytest.fixture(scope="module")
def mission():
    record = Episode(Team.parse("scripted"), Settings.of(mission="trio", max_steps=70), 1).play()
    assert len(set(record.header.finished)) > 1
    return record


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda names: names[::-1], r"finished\[0\] is"),
        (lambda names: [*names, "beacon_site"], "finished has"),
        (lambda names: ["well", "well"], "'well' more often than a mission can"),
        (lambda names: None, "a mission lists its finished tasks"),
    ],
)
def test_a_missions_finished_tasks_are_checked(mission, tmp_path, change, cause):
    write_witness(path := tmp_path / "mission", mission)
    assert verify_file(path).mission_score == 100 * len(mission.header.finished) / 15
    edit_json(path, "header.json", lambda it: it.update(finished=change(it["finished"])))
    with pytest.raises(Damaged, match=cause):
        verify_file(path)


def test_only_a_mission_has_finished_tasks(path, record):
    assert record.mission_score is None and "finished" not in record.header.to_json()
    edit_json(path, "header.json", lambda it: it.update(finished=[]))
    with pytest.raises(Damaged, match="no other episode does"):
        verify_file(path)
