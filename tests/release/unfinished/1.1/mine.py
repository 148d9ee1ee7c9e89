from craftworld.text import describe, instructions, parse_reply


class Mine:
    def __init__(self, seat, settings, rng, ask):
        self.settings, self.ask = settings, ask

    async def act(self, observation, inbox):
        system = {"role": "system", "content": instructions(self.settings, observation)}
        reply = await self.ask([system, {"role": "user", "content": describe(observation, inbox)}])
        return parse_reply(reply.text, self.settings.signals).turn
