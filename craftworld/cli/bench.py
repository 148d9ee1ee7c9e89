"""`craftworld bench`."""

from typing import Annotated, Any

from typer import Option

from craftworld.cli.flags import Json, settings_flags, with_flags
from craftworld.cli.output import print_json, progress, stdout, table
from craftworld.settings import Settings

MOST_WORLDS = 8192  # with their floats and actions, 1.3 GB for three agents


@with_flags(settings=settings_flags)
def bench(
    settings: Settings,
    worlds: Annotated[
        int, Option(min=1, max=MOST_WORLDS, metavar="N", help="Worlds in the vector env.")
    ] = 256,
    threads: Annotated[
        int | None, Option(min=1, metavar="N", help="For the threaded row. Default: one a core.")
    ] = None,
    rounds: Annotated[int, Option(min=1, metavar="N", help="The best of this many counts.")] = 5,
    json: Json = False,
) -> None:
    """Measure the engine's speed, with observations, masks and resets onto fresh worlds."""
    from joblib import cpu_count

    from craftworld.engine.state import WORLD
    from craftworld.envs.speed import start_up_seconds

    cores = cpu_count()
    report = {
        "settings": settings.model_dump(),
        "cores": cores,
        "cases": _measure(settings, worlds, min(threads or cores, cores, worlds), rounds),
        "state_bytes": WORLD.itemsize,
        "start_up_seconds": start_up_seconds(),
    }
    if json:
        print_json(report)
    else:
        _show(settings, report)


def _measure(settings: Settings, worlds: int, threads: int, rounds: int) -> list[dict[str, Any]]:
    from craftworld.envs.speed import best_rate, parallel_round, vector_round

    cases = [
        *(("vector_env", "bytes", worlds, count) for count in sorted({1, threads})),
        ("vector_env", "floats", worlds, 1),
        ("parallel_env", "bytes", 1, 1),
        ("parallel_env", "floats", 1, 1),
    ]
    measured = []
    with progress("measuring", len(cases)) as advance:
        for api, observation, worlds, threads in cases:
            if api == "vector_env":
                rate = best_rate(vector_round(settings, worlds, observation, threads), rounds)
            else:
                rate = best_rate(parallel_round(settings, observation), rounds)
            measured.append(
                {
                    "api": api,
                    "observation": observation,
                    "worlds": worlds,
                    "threads": threads,
                    "steps_per_cpu_second": round(rate.cpu),
                    "steps_per_second": round(rate.wall),
                }
            )
            advance()
    return measured


def _show(settings: Settings, report: dict[str, Any]) -> None:
    game = f"agents: {settings.num_agents}, difficulty: {settings.difficulty}"
    title = f"World steps ({', '.join(filter(None, (game, settings.drill, settings.mission)))})"
    rates = table(
        "API", "Observation", "Worlds", "Threads", "Per CPU-second", "Per second", title=title
    )
    for case in report["cases"]:
        api, observation, *figures = case.values()
        rates.add_row(api, observation, *(f"{figure:,}" for figure in figures))
    stdout.print(rates)
    stdout.print(f"State: {report['state_bytes']:,} bytes a world")
    stdout.print(f"Start-up: {report['start_up_seconds']:.1f} s for a new process to play a step")
