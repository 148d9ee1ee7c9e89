"""One check of the audit."""

import operator
from typing import Literal, Self

from craftworld.documents import Part

Relation = Literal["<", "<=", ">=", ">"]
_RELATIONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge, ">": operator.gt}


class Line(Part):
    """A team's figure, and the bound that it must keep."""

    team: str
    figure: str
    value: float
    relation: Relation
    bound: float
    holds: bool

    @classmethod
    def of(cls, team: str, figure: str, value: float, relation: Relation, bound: float) -> Self:
        """Check that `value`, the `figure` of `team`, stands in `relation` to `bound`."""
        holds = _RELATIONS[relation](value, bound)
        return cls(
            team=team, figure=figure, value=value, relation=relation, bound=bound, holds=holds
        )
