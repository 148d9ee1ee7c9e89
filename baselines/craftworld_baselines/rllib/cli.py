"""The commands `craftworld train` and `craftworld curves`."""

import inspect
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic.fields import FieldInfo
from typer import Argument, Context, Option

from craftworld.cli.flags import Json, unchecked_settings_flags, with_flags
from craftworld.cli.output import print_json
from craftworld.extras import require_extra
from craftworld.printable import escaped
from craftworld.settings import Settings
from craftworld_baselines.rllib.config import FIELDS, AidSettings, TrainConfig
from craftworld_baselines.rllib.planning import Resources, plan, read_config

_PREFIXES = ("pretrained:", "checkpoint:")
_FLAG_TYPES: dict[Any, type] = {bool: bool, float: float, float | None: float}


def _flags_of(fields: dict[str, FieldInfo], panel: str) -> Callable[..., dict[str, Any]]:
    """Return a group of flags, one for each described field, that yields those that were given."""

    def given(**values: Any) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value is not None}

    parameters = []
    for name, field in fields.items():
        if not field.description:
            continue
        kind = _FLAG_TYPES.get(field.annotation, str)  # a count is read as text, to admit 1e9
        shown = not field.is_required() and field.default not in (None, "") and str(field.default)
        option = Option(
            help=field.description,
            show_default=shown,
            rich_help_panel="Curriculum" if name in AidSettings.model_fields else panel,
            metavar=None if kind is bool else "VALUE",
        )
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    given.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return given


@with_flags(
    settings=unchecked_settings_flags,
    learning=_flags_of({name: TrainConfig.model_fields[name] for name in FIELDS}, "Learning"),
    placing=_flags_of(Resources.model_fields, "Resources"),
)
def train(
    context: Context,
    out: Annotated[Path, Option(metavar="DIR", help="The run's folder. Run again to resume.")],
    settings: dict[str, Any],
    learning: dict[str, Any],
    placing: dict[str, Any],
    algorithm: Annotated[str | None, Argument(help="ippo, mappo, hypermarl or pqn-vdn.")] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file of settings. Flags override it.")
    ] = None,
    origin: Annotated[
        Path | None,
        Option(
            "--from", metavar="PATH", help="Continue this state, with its settings as defaults."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Train a team with RLlib. Interrupt it at will; the same command resumes."""
    typed = {
        name: value
        for name, value in settings.items()
        if getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"
    }
    values = (read_config(config) if config else {}) | typed | learning | placing
    if algorithm:
        values["algorithm"] = algorithm
    if origin:
        require_extra("train", "torch", "safetensors")
        from craftworld_baselines.rllib.policies.snapshot import load_state

        values = load_state(origin).header.recipe.flat() | values
    train_config, resources = plan(values)

    require_extra("train", "ray", "torch", "safetensors", "tensorboard", "matplotlib", "psutil")
    from craftworld_baselines.rllib.runs import training

    header = training.train(train_config, resources, out, origin)
    if json:
        print_json(header.model_dump(mode="json") | {"recipe": train_config.flat()})
    else:
        from craftworld_baselines.rllib.runs.reporting import scores_text

        print(
            f"Trained {header.steps:,} of {train_config.steps:,} steps with training seed "
            f"{train_config.seed}. Aids: {', '.join(header.aids()) or 'none'}."
        )
        if header.curve:
            last = header.curve[-1]
            print(f"At {last.steps:,} steps: {scores_text(last, train_config)}")
        print("To score the policy:")
        print(escaped(f"  {_eval_command(out, train_config.settings)}"))


def _eval_command(out: Path, settings: Settings) -> str:
    """Return the command that scores a run in the game that it learned, in whole episodes."""
    words = ["craftworld", "eval", f"checkpoint:{out}", "--difficulty", str(settings.difficulty)]
    for name in ("num_agents", "communication", "signals", "drill", "drill_level"):
        if (value := getattr(settings, name)) != Settings.model_fields[name].default:
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)


def curves(
    runs: Annotated[list[str], Argument(help="Runs' folders, policy files or pretrained:NAME.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="A picture (.png, .svg or .pdf), or a table (.csv).")
    ],
) -> None:
    """Plot learning curves, or write them as CSV. Runs that differ only in seed share a band."""
    require_extra("train", "torch", "safetensors", "matplotlib")
    from craftworld_baselines.rllib.policies.policy import policy_path
    from craftworld_baselines.rllib.policies.snapshot import load_snapshot
    from craftworld_baselines.rllib.runs.plotting import write_curves

    # A name with no prefix is a path here, even if a shipped policy has that name.
    paths = [policy_path(run if run.startswith(_PREFIXES) else Path(run)) for run in runs]
    write_curves([load_snapshot(path).header for path in paths], out)
