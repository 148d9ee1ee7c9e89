"""Probes: teams that each lack one ability, and so show what a score can be had without it.

`craftworld audit` plays them, and any of them plays as `probe:NAME`.
"""

from craftworld.evaluation.players import AgentFactory
from craftworld_baselines.scripted.probes.drills import Slipping, Striker, TimingCode
from craftworld_baselines.scripted.probes.shortcuts import Barterer, Huddle, Loner, Mime
from craftworld_baselines.scripted.probes.untimed import Hitter, Rota, Trailer

PROBES: dict[str, AgentFactory] = {
    "huddle": Huddle,
    "loners": Loner,
    "barterers": Barterer,
    "mimes": Mime,
    "rota": Rota,
    "trailers": Trailer,
    "hitters": Hitter,
    "strikers": Striker,
    "timing_code": TimingCode,
    "slipping": Slipping,
}
