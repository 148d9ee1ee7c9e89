"""The canonical form of settings, on which stored hashes and journal keys depend."""

from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.documents import Part
from craftworld.settings import DRILL_NAMES, Settings

RELEASED = (
    '{"rules":1,"difficulty":"medium","num_agents":3,"max_steps":10000,'
    '"communication":"full","signals":16,"shared_reward":false}'
)


class Later(Settings):
    later_fields = (*Settings.later_fields, "weather")

    weather: str = "fair"


class Holder(Part):
    settings: Settings


def test_a_later_field_is_written_only_when_it_is_not_at_its_default():
    assert Settings.of().model_dump_json() == Later.of().model_dump_json() == RELEASED
    assert Later.of(weather="foul").model_dump_json() == RELEASED[:-1] + ',"weather":"foul"}'
    assert Holder(settings=Settings.of()).model_dump_json() == f'{{"settings":{RELEASED}}}'


@settings(derandomize=True, max_examples=30)
@given(st.sampled_from(DRILL_NAMES), st.integers(0, 9))
def test_the_form_loses_nothing(drill, level):
    chosen = Settings.of(drill=drill, drill_level=level)
    assert Settings.of(**chosen.model_dump()) == chosen
    assert ("drill_level" in chosen.model_dump()) == (level != 5)
