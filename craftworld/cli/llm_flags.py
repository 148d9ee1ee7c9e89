"""Flags for LLM teams. One left at None or False does not reach the team."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option


def _model(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="LLM teams: the model")


def _prompt(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="LLM teams: the prompt")


def _switch(name: str, text: str) -> Any:
    return Option(name, help=text, rich_help_panel="LLM teams: the prompt")


def _limit(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="LLM teams: limits")


def _waiver(name: str, text: str) -> Any:
    return Option(name, help=text, rich_help_panel="LLM teams: limits")


def llm_flags(
    api_base: Annotated[str | None, _model("URL", "The models' endpoint.")] = None,
    api_key_env: Annotated[
        str | None, _model("NAME", "The variable with the key. A server at a URL gets no other.")
    ] = None,
    temperature: Annotated[float | None, _model("T", "Default: the provider's.")] = None,
    max_tokens: Annotated[int | None, _model("N", "The longest reply, in tokens.")] = None,
    reasoning_effort: Annotated[
        str | None, _model("LEVEL", "For reasoning models: low, medium, high...")
    ] = None,
    param: Annotated[
        list[str] | None, _model("NAME=VALUE", "Another parameter, such as top_p=0.9.")
    ] = None,
    for_model: Annotated[
        list[str] | None,
        _model("MODEL:NAME=VALUE", "An option for one model alone, such as price or temperature."),
    ] = None,
    prompt_level: Annotated[
        str | None, _prompt("LEVEL", "goals, rules or coordination (the default).")
    ] = None,
    prompt_file: Annotated[Path | None, _prompt("FILE", "Your own system prompt.")] = None,
    history: Annotated[int | None, _prompt("N", "Recent steps to show. Default: 8.")] = None,
    no_messages: Annotated[bool, _switch("--no-messages", "No free-text messages.")] = False,
    no_scratchpad: Annotated[bool, _switch("--no-scratchpad", "No private notes.")] = False,
    no_reasoning: Annotated[bool, _switch("--no-reasoning", "Ask for no reasoning.")] = False,
    structured: Annotated[bool, _switch("--structured", "Hold replies to a JSON schema.")] = False,
    macros: Annotated[bool, _switch("--macros", "Add go_to and repeat. Not standard.")] = False,
    agent: Annotated[
        str | None, _prompt("FILE.py:CLASS", "Your own agent, with the journal and the caps.")
    ] = None,
    max_cost: Annotated[float | None, _limit("USD", "Pause after spending this much.")] = None,
    max_tokens_total: Annotated[int | None, _limit("N", "Pause after this many tokens.")] = None,
    price: Annotated[
        str | None,
        _limit("IN,OUT", "Dollars a million tokens; then CACHED, WRITE. Default: litellm's."),
    ] = None,
    min_parse_rate: Annotated[
        float | None, _limit("P", "Pause if fewer of the last 60 replies parse. Default: 0.1.")
    ] = None,
    mixed_models: Annotated[
        bool, _waiver("--mixed-models", "Go on if the server's model changes. Not standard.")
    ] = False,
    no_context_check: Annotated[
        bool, _waiver("--no-context-check", "Go on if the server's counts show a cut prompt.")
    ] = False,
    concurrency: Annotated[int | None, _limit("N", "Calls at once. Default: 24.")] = None,
    timeout: Annotated[float | None, _limit("SECONDS", "For one call. Default: 600.")] = None,
    retries: Annotated[int | None, _limit("N", "Of one call, then pause. Default: 8.")] = None,
    retry_wait: Annotated[
        float | None, _limit("SECONDS", "Before the first retry; it doubles. Default: 1.")
    ] = None,
) -> dict[str, Any]:
    """Return the value of each flag above, by its name."""
    return dict(locals())
