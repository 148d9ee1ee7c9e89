"""Lists all that the docs and --help show, a promise a line. Running this module records it."""

import inspect
import re
from enum import EnumType
from importlib import import_module
from pathlib import Path

import typer

import craftworld
from craftworld import cli
from craftworld.settings import Settings

PROMISED = Path(__file__).with_name("promised.txt")
DOCS = "".join(page.read_text() for page in Path(__file__).parents[2].glob("docs/**/*.md"))
SHOWN = set(re.findall(r"\w+", " ".join(re.findall(r"(?s)```.*?```|`.*?`", DOCS))))
MODULES = [
    "craftworld",
    *(f"craftworld.{it}" for it in ("networks", "replay", "rllib", "studies", "text")),
]


def commands():
    """Return every command, by the words that call it."""
    found = dict(typer.main.get_command(cli._app("--help")).commands)
    for name, group in list(found.items()):
        found |= {f"{name} {sub}": it for sub, it in getattr(group, "commands", {}).items()}
    return found


def surface():
    for module in map(import_module, MODULES):
        for name in SHOWN.intersection(module.__all__):
            yield from _promises(f"{module.__name__}.{name}", getattr(module, name))
    for name, field in Settings.model_fields.items():
        yield f"setting {name}={field.default!r}"
    observations, _ = craftworld.parallel_env(observation="bytes").reset(seed=0)
    yield from (f"observation part {name}" for name in craftworld.unpack(observations["agent_0"]))
    yield from (f"drill {drill.name} at {place}" for place, drill in enumerate(craftworld.DRILLS))
    vector = craftworld.vector_env(1, observation="dict")
    yield from (f"dict observation key {name}" for name in vector.single_observation_space)
    for method in (vector.set_drills, vector.save_worlds, vector.load_worlds, vector.rally):
        yield from _promises(f"vector_env.{method.__name__}", method)
    for name, command in commands().items():
        yield f"craftworld {name}"
        for parameter in (it for it in command.params if not it.hidden):
            for flag in (*parameter.opts, *parameter.secondary_opts):
                yield f"craftworld {name} {flag}"


def _promises(name, thing):
    yield name
    if isinstance(thing, EnumType):
        yield from (f"{name}.{member.name}={member.value}" for member in thing)
    elif callable(thing) and not name.startswith(("craftworld.rllib", "craftworld.networks")):
        for place, it in enumerate(inspect.signature(thing).parameters.values()):
            if it.name not in SHOWN and it.default is not it.empty:
                continue
            where = f" at {place}" if it.kind == it.POSITIONAL_OR_KEYWORD else ""
            default = it.default.__name__ if inspect.isfunction(it.default) else it.default
            yield f"{name}({it.replace(annotation=it.empty, default=default)}){where}"


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(surface())))
