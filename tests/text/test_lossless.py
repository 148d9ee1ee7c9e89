"""Text tells an agent exactly what its bytes do."""

import numpy as np
import pytest

import craftworld
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.evaluation.teams.turns import checked_turn
from craftworld.rules import FAMILIES
from craftworld.settings import Settings
from craftworld.simulation.game import Game
from craftworld.text import describe
from craftworld_baselines.scripted.player import Scripted
from tests.engine.fuzzing import play, rich_game
from tests.text.reader import read


def read_back(observation, inbox):
    text = describe(observation, inbox)
    again, heard = read(text)
    if not np.array_equal(again, observation):
        before, after = craftworld.unpack(observation), craftworld.unpack(again)
        lost = {k: (v, after[k]) for k, v in before.items() if not np.array_equal(v, after[k])}
        pytest.fail(f"{text}\n{lost}")
    assert heard == inbox


@pytest.mark.parametrize(("num_agents", "steps"), [(1, 260), (8, 40)])
def test_random_play_reads_back_byte_for_byte(num_agents, steps):
    game = Game(Settings.of(num_agents=num_agents, max_steps=steps), seed=0)
    rng = np.random.default_rng(0)
    while not game.done:
        # Mostly legal actions, and some masked ones.
        actions = [(rng.random(len(mask)) + 0.9 * mask).argmax() for mask in game.masks]
        signals = rng.integers(3, size=num_agents).tolist()
        game.step(actions, signals, ['a "b"\nYou are DOWN' * (it == 1) for it in signals])
        for observation, inbox in zip(game.observations, game.inboxes, strict=True):
            read_back(observation, inbox)


@pytest.mark.parametrize("seed", range(24))
def test_rich_agents_beside_any_task_read_back_byte_for_byte(seed):
    for game in play(rich_game(seed), steps=12):
        for observation in game.observations:
            read_back(observation, ())


class TextOnly:
    """The scripted player, with nothing but strings between it and the game."""

    def __init__(self, seat, settings):
        self._player = Scripted(seat, settings, np.random.default_rng(seat))

    def reply(self, text):
        turn = self._player.act(*read(text))
        name = turn.action if isinstance(turn.action, str) else craftworld.ACTIONS[turn.action]
        return f"<action>{name}</action><signal>{turn.signal}</signal>"


def families(names):
    return {row.family for row in craftworld.ACHIEVEMENTS if row.name in names}


def world_where_the_script_earns_every_family(settings):
    """Pick the world by play from bytes, so that only the text is on trial."""
    for seed in range(5):
        game = Game(settings, seed)
        team = [Scripted(seat, settings, np.random.default_rng(seat)) for seat in range(3)]
        while not game.done and not any(game.world.agents["floor"]):
            turns = [it.act(seen, ()) for it, seen in zip(team, game.observations, strict=True)]
            game.step([checked_turn(it, 16)[0] for it in turns], [it.signal for it in turns])
            if families(game.achievements()) == set(FAMILIES):
                return seed, game.steps
    pytest.fail("the scripted team earns every family on the surface of none of these worlds")


def test_a_team_that_reads_only_text_earns_every_family_on_the_surface():
    seed, steps = world_where_the_script_earns_every_family(Settings.of(max_steps=1500))
    env = craftworld.text_env(max_steps=steps)
    texts, _ = env.reset(seed=seed)
    surface_rules = env.instructions()
    team = {name: TextOnly(seat, env.settings) for seat, name in enumerate(env.agents)}
    while env.agents:
        texts, *_, infos = env.step({name: team[name].reply(texts[name]) for name in env.agents})
    earned = infos["agent_0"]["achievements"]
    assert families(earned) == set(FAMILIES)
    assert [name for name in earned if name not in surface_rules] == []


@pytest.mark.slow
def test_deep_play_reads_back_byte_for_byte():
    episode = Episode(Team.parse("scripted"), Settings.of(max_steps=5000), 0)
    while not episode.done:
        episode.step(episode.decide())
        for observation in episode.game.observations:
            read_back(observation, ())
    assert max(episode.game.world.agents["deepest"]) > 0
