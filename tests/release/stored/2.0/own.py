from craftworld.networks import Ippo


class Plain(Ippo):
    defaults = {"unused": 0}  # noqa: RUF012


class Idler:
    def __init__(self, seat, settings, rng):
        pass

    def act(self, observation, inbox):
        return "wait"
