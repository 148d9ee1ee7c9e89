"""A short way to ask a test server one question through the real client."""

import asyncio
import json

from craftworld.evaluation.players import Context
from craftworld_llm import llm
from tests.model_server import ModelServer, Raw

PRICED = "openai/gpt-5.4-mini"
QUESTION = [{"role": "user", "content": "x" * 400}]  # 100 tokens to the test server


def ask(server, out, labels=("only",), model="openai/test", messages=QUESTION, **options):
    """Ask the same question under each label, all at once, as one run would."""
    context = Context(out, {"retry_wait": 0, **options})
    player = llm(f"{model}@{server.url}", context)

    async def run():
        try:
            return await asyncio.gather(*(player.ask(label, messages) for label in labels))
        finally:
            await context.aclose()

    replies, usage = asyncio.run(run()), context.usage()["llm"]
    return replies, usage | usage["all_starts"]


def serving(*answers):
    """Return a server that gives these answers in turn, and then the last one again."""
    return ModelServer(lambda request: answers[min(request.number, len(answers) - 1)])


def raw(**body):
    return Raw(json.dumps(body).encode())


def chat_completion(content="hello", usage=None, finish_reason="stop"):
    """Return an answer whose parts may be anything at all."""
    message = {"role": "assistant", "content": content}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return raw(id="x", object="chat.completion", model="m", choices=[choice], usage=usage)


def journal_lines(out):
    return (out / "journal.jsonl").read_text().splitlines()
