"""The building site as a PettingZoo environment."""

from typing import Any, ClassVar

from craftworld.studies.joint_build.game import check_setup, crew_for, merge_and_check
from craftworld.studies.joint_build.tasks import task_for
from craftworld.studies.site.crew import Allowance
from craftworld.studies.site.git import find_git
from craftworld.studies.text_env import Infos, StudyEnv
from craftworld.studies.words import aloud


class SiteEnv(StudyEnv):
    """Builders reply at once. When all have handed in, each gets 1 if the merge passes.

    The last infos hold `success`, `union_success`, `conflict`, `labels` and the `merged` site.

    Args:
        setup: `pair`, `muted` (a pair with no messages) or `solo`.
        actions: how many each builder of a pair has. A solo builder has twice as many.
        max_rounds: the replies after which a builder hands in.
        render_mode: "ansi" or None.
    """

    metadata: ClassVar = {"name": "craftworld_site_v1", "render_modes": ["ansi"]}

    def __init__(
        self,
        *,
        setup: str = "pair",
        actions: int = Allowance.actions,
        max_rounds: int = Allowance.max_rounds,
        render_mode: str | None = None,
    ) -> None:
        check_setup(setup)
        find_git()
        super().__init__(1 if setup == "solo" else 2, render_mode)
        self._setup, self._allowance = setup, Allowance(actions, max_rounds)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, str], Infos]:
        """Start the task of `seed`, or a random one. It takes no `options`."""
        self._task = task_for(self._next_seed(seed))
        self._crew = crew_for(self._task, self._setup, self._allowance)
        self.agents = list(self.possible_agents)
        return self._observe()

    def step(self, actions: dict[str, str]) -> tuple[dict[str, Any], ...]:
        """Play one round. `actions` holds the reply of each builder that is still at work."""
        self._check(actions)
        self._crew.step({seat: aloud(actions[self.agents[seat]]) for seat in self._crew.working})
        if self._crew.working:
            return self._step_result()
        verdict = merge_and_check(self._task, [it.copy for it in self._crew.builders.values()])
        ending = verdict._asdict() | {"merged": verdict.merged.picture()}
        return self._final_result(float(verdict.success), ending)

    def render(self) -> str:
        """Return each builder's copy of the site as text."""
        return "\n\n".join(builder.copy.picture() for builder in self._crew.builders.values())

    def _acting(self) -> list[int]:
        return self._crew.working

    def _listen(self, seat: int) -> str:
        return self._crew.listen(seat)
