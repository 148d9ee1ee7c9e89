import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from craftworld.rules import ACHIEVEMENTS, GOOD, TASK, TILE
from craftworld.rules.constants import STEPS
from craftworld.rules.observation import OBSERVATION, OBSERVATION_SIZE, Bearing
from craftworld.rules.table import ids
from craftworld_baselines.rllib.features.goals import GOAL_BLOCKS
from craftworld_baselines.rllib.features.notes import NOTE_BLOCKS
from craftworld_baselines.rllib.features.tokens import blank_notes, encode, note_tokens, vocabulary
from craftworld_baselines.rllib.features.vocabulary import TASKS, starts

FIRST = sum(NOTE_BLOCKS.values())
CELLS = np.array([*np.ndindex(9, 11)]) - (4, 5)


class Walker:
    def __init__(self):
        self.notes, self.seen = blank_notes(1, "mission"), np.zeros(1, OBSERVATION)
        self.seen["tiles"] = TILE["grass"]

    def look(self, row, column, task=None, south=0, east=0):
        """Return each block's tokens, counted from its start."""
        self.seen["row"], self.seen["column"], shown = row, column, self.seen["tasks"][0, :1]
        shown["kind"], shown["south"], shown["east"] = TASK[task or "none"], south, east
        shown["spot_south"], shown["spot_east"] = south, east
        tokens = note_tokens(self.seen, self.notes)[0] - FIRST
        self.seen["step"] += 1
        return {
            name: [it - start for it in tokens if start <= it < start + GOAL_BLOCKS[name]]
            for name, start in starts(GOAL_BLOCKS)._asdict().items()
        }


def kinds(tokens):
    return [TASKS[it // 2 % len(TASKS)].name for it in tokens["kind"]]


def test_a_task_stays_a_goal_until_it_is_seen_gone_or_the_team_is_told():
    walker = Walker()
    assert kinds(walker.look(23, 23, "well", 0, 1)) == ["well", "none", "none"]
    assert "well" in kinds(walker.look(23, 30))
    assert "well" not in kinds(walker.look(23, 23))
    walker.look(23, 23, "well", 0, 1)
    proof = ids(ACHIEVEMENTS)["draw_well"]
    walker.seen["achievements"][0, proof // 8] = 1 << proof % 8
    assert "well" not in kinds(walker.look(23, 30))


def test_a_site_is_a_goal_once_three_packs_like_one_s_own_would_cover_it():
    walker = Walker()
    walker.seen["goods"][0, [GOOD["stone"], GOOD["coal"]]] = 3, 1
    assert kinds(walker.look(23, 23, "forge_site", 1, 0))[0] == "none"
    walker.seen["goods"][0, GOOD["stone"]] = 4
    assert kinds(walker.look(23, 23, "forge_site", 1, 0))[0] == "forge_site"


def test_a_signal_is_tied_to_where_it_comes_from():
    walker = Walker()
    mate = walker.seen["teammates"][0, :1]
    mate["bearing"], mate["signal"] = Bearing.WEST, 7
    assert walker.look(23, 23)["mate_signal"] == [7 * len(Bearing) + Bearing.WEST]


def test_the_earlier_sets_show_only_a_seat_s_own_crew():
    def earlier_tokens(signals):
        seen = np.zeros(1, OBSERVATION)
        seen["seat"], mates = 4, seen["teammates"][0, :5]
        mates["seat"], mates["bearing"], mates["signal"] = (5, 0, 1, 2, 3), Bearing.WEST, signals
        noted = note_tokens(seen, blank_notes(1, "mission"))
        tokens = encode(seen.view(np.uint8)[None], "near", "mission", noted)["tokens"][0]
        return tokens[tokens < vocabulary("near", "notes")].tolist()

    plain = earlier_tokens([1, 1, 1, 1, 1])
    assert earlier_tokens([1, 2, 3, 4, 1]) == plain
    assert earlier_tokens([2, 1, 1, 1, 1]) != plain != earlier_tokens([1, 1, 1, 1, 2])


def shortest_first_moves(is_open, goal):
    """Return the facings, as bits, by a search of the whole graph."""
    gaps = abs(CELLS[:, None] - CELLS).sum(-1)
    lengths = shortest_path((gaps == 1) & is_open[:, None], unweighted=True)
    beside = [49 + 11 * south + east for south, east in STEPS]
    rest = abs(CELLS - goal).sum(-1)
    is_edge = (abs(CELLS) == (4, 5)).any(1)
    for ends in (rest == 0, is_edge & is_open):
        walks = (lengths[beside] + rest)[:, ends].min(1, initial=np.inf)
        if walks.min() < np.inf:
            return sum(1 << facing for facing in np.flatnonzero(walks == walks.min()))
    return 0


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 2**32), st.integers(-5, 5), st.integers(-6, 6).filter(bool))
def test_the_moves_begin_the_shortest_walks(seed, south, east):
    is_open = np.random.default_rng(seed).random(99) < 0.7
    is_open[49] = True
    walker = Walker()
    walker.seen["tiles"] = np.where(is_open, TILE["grass"], TILE["water"]).reshape(9, 11)
    tokens = walker.look(23, 23, "boulder", south, east)
    moves = tokens["moves"][kinds(tokens).index("boulder")] % 16
    assert moves == shortest_first_moves(is_open, (south, east))


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 2**32))
def test_any_bytes_and_any_notes_give_tokens_of_the_vocabulary(seed):
    rng = np.random.default_rng(seed)
    records = rng.integers(256, size=(50, OBSERVATION_SIZE), dtype=np.uint8).view(OBSERVATION)[:, 0]
    records["floor"][::2] = 0
    notes = blank_notes(50, "mission") + rng.choice(np.float32([0, 1, -7, 1e30, np.nan]), (50, 1))
    tokens = note_tokens(records, notes)
    assert tokens.min() >= -1 and FIRST < tokens.max() < FIRST + sum(GOAL_BLOCKS.values())
