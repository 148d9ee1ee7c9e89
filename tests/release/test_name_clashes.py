import pytest

from tests.release.name_clashes import LAYOUTS, check


@pytest.mark.parametrize(
    "layout",
    ["packages", *(pytest.param(it, marks=pytest.mark.slow) for it in ("modules", "folders"))],
)
def test_a_users_modules_and_the_editable_install_leave_each_other_alone(layout):
    check(LAYOUTS[layout])
