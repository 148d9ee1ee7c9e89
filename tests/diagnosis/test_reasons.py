"""The words for why an action was illegal."""

from craftworld.diagnosis.wording import reason_text


def test_a_reason_fits_its_action():
    assert "blocked" in reason_text("north", "no_target")
    assert "blocked" not in reason_text("interact", "no_target")
    assert reason_text("north", "unable") == "asleep or down"
