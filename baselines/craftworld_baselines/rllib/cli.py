"""The commands `craftworld train` and `craftworld curves`."""

import inspect
import shlex
from collections.abc import Callable
from json import loads
from pathlib import Path
from typing import Annotated, Any

from pydantic.fields import FieldInfo
from typer import Argument, Context, Option

from craftworld.cli.flags import Json, unchecked_settings_flags, with_flags
from craftworld.cli.output import print_json
from craftworld.errors import UserError, short
from craftworld.evaluation.players import checked_label
from craftworld.extras import require_extra
from craftworld.printable import complain, escaped
from craftworld.settings import Settings
from craftworld_baselines.rllib.config import FIELDS, AidSettings, TrainConfig
from craftworld_baselines.rllib.planning import Resources, plan, read_recipe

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
        str | None,
        Option(
            metavar="RECIPE", help="A TOML file of settings, or a shipped one. Flags override it."
        ),
    ] = None,
    network_setting: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE", help="A setting of your own network.", rich_help_panel="Learning"
        ),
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
    values = read_recipe(config) | typed | learning | placing
    if algorithm:
        values["algorithm"] = algorithm
    if origin:
        require_extra("train", "torch", "safetensors")
        from craftworld_baselines.rllib.policies.snapshot import STATE_FILE, load_header

        values = (
            load_header(origin / STATE_FILE if origin.is_dir() else origin).recipe.flat() | values
        )
    if network_setting and isinstance(known := values.get("network_settings", {}), dict):
        values["network_settings"] = known | dict(map(_setting, network_setting))
    own: Any = ()
    if code := values.get("network"):
        require_extra("train", "torch")
        from craftworld_baselines.rllib.networks.catalogue import with_own_network

        values, own = with_own_network(values)
    seed = values.get("seed", 0)
    seeds = seed.split(",") if isinstance(seed, str) else seed if isinstance(seed, list) else [seed]
    plans = [plan(values | {"seed": it}) for it in seeds]
    if len({it.seed for it, _ in plans}) != max(len(plans), 1):
        raise UserError(f"bad seed {short(seed)}: name one or more seeds, each once")

    require_extra("train", "ray", "torch", "safetensors", "tensorboard", "matplotlib", "psutil")
    from craftworld_baselines.rllib.runs import training
    from craftworld_baselines.rllib.runs.reporting import scores_text

    results, is_nested = [], len(plans) > 1 or any(out.glob("seed-*/"))
    if is_nested and (out / "run.json").exists():
        raise UserError(f"{out} holds one seed's run: move it into {out}/seed-N, or change --out")
    for recipe, resources in plans:
        folder = out / f"seed-{recipe.seed}" if is_nested else out
        if is_nested:
            complain(f"training seed {recipe.seed}, in {folder}")
        header = training.train(recipe, resources, folder, origin, own)
        results.append(header.model_dump(mode="json") | {"recipe": recipe.flat()})
        if json:
            continue
        print(
            f"Trained {header.steps:,} of {recipe.steps:,} steps{header.warm_start_text()} with "
            f"training seed {recipe.seed}. Aids: {', '.join(header.aids()) or 'none'}."
        )
        for last in header.curve[-1:]:
            print(f"At {last.steps:,} steps: {scores_text(last, recipe)}")
        print("To score the policy:")
        print(escaped(f"  {_eval_command(folder, recipe.settings, code, header.label)}"))
    if json:
        print_json(results[0] if len(results) == 1 else {"runs": results})


def _setting(pair: str) -> tuple[str, Any]:
    """Read NAME=VALUE, whose value is a number, true, false, or else text."""
    name, equals, text = pair.partition("=")
    if not equals:
        raise UserError(f"bad --network-setting {short(pair)}: write it as NAME=VALUE")
    try:
        return name, loads(text)
    except ValueError:
        return name, text


def _eval_command(out: Path, settings: Settings, network: str | None, label: str | None) -> str:
    """Return the command that scores a run in the game that it learned, in whole episodes."""
    words = ["craftworld", "eval", f"checkpoint:{out}", "--difficulty", str(settings.difficulty)]
    for name in ("num_agents", "communication", "signals", "drill", "drill_level", "mission"):
        if (value := getattr(settings, name)) != Settings.model_fields[name].default:
            words += [f"--{name.replace('_', '-')}", str(value)]
    for flag, given in (("--network", network), ("--label", label)):
        words += [flag, given] if given else []
    return shlex.join(words)


def curves(
    runs: Annotated[list[str], Argument(help="Runs' folders, policy files or pretrained:NAME.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="A picture (.png, .svg or .pdf), or a table (.csv).")
    ],
    label: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name in the legend; once for each run.")
    ] = None,
) -> None:
    """Plot learning curves, or write them as CSV. Seeds of one label or recipe share a line."""
    require_extra("train", "torch", "safetensors", "matplotlib")
    from craftworld_baselines.rllib.policies.policy import policy_path
    from craftworld_baselines.rllib.policies.snapshot import load_header
    from craftworld_baselines.rllib.runs.plotting import write_curves

    if label and len(label) != len(runs):
        raise UserError(f"{len(runs)} runs have {len(label)} labels: give --label once for each")
    headers = []
    for index, run in enumerate(runs):
        # A name with no prefix is a path here, even if a shipped policy has that name.
        path = policy_path(run if run.startswith(_PREFIXES) else Path(run))
        named = {"label": checked_label(label[index])} if label else {}
        seeds = sorted(path.glob("seed-*/")) or [path]
        headers += [load_header(it).model_copy(update=named) for it in seeds]
    write_curves(headers, out)
    print(escaped(f"wrote {out}"))
