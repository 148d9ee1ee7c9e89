"""The part of the rule book that one agent needs to survive and craft."""

from collections import defaultdict

from craftworld.rules import GOOD, GOODS
from craftworld.rules import constants as rule
from craftworld.rules.actions import Action, Effect
from craftworld.rules.creatures import Creature, Temper
from craftworld.rules.goods import POTION_EFFECTS
from craftworld.rules.tiles import Tile, Use
from craftworld.settings import Settings
from craftworld.text.scope import Scope
from craftworld.text.wording import amount, amounts, listed, requirements


def solo_rules(settings: Settings, met: Scope) -> dict[str, list[str]]:
    """Return the lines of each section, by title, for all that the team can have `met`."""
    return {
        "Survival": _survival(met),
        "Gathering": _gathering(settings, met),
        "Making": _making(met),
        "Fighting": _fighting(met),
    }


def _survival(met: Scope) -> list[str]:
    magic = any("mana" in action.cost for action in met.actions)
    mana = f" Mana returns, 1 every {rule.MANA_STEPS} steps." if magic else ""
    return [
        f"Food, drink and energy fall by 1 every {rule.HUNGER_STEPS}, {rule.THIRST_STEPS} and "
        f"{rule.FATIGUE_STEPS} steps. While one is 0 you lose 1 health every {rule.STARVE_STEPS} "
        f"steps; otherwise you heal 1 every {rule.HEAL_STEPS}.{mana} sleep gives 1 energy every "
        f"{rule.REST_STEPS} steps, and you cannot act or speak until it is full or you are hurt. "
        "At 0 health you are down; the game ends when all are.",
        f"Night brings more enemies. In the dark you see {rule.DARK_SIGHT} cells, and what torches "
        "light. Beside a shelter you heal faster, and only elites can hurt you.",
    ]


def _gathering(settings: Settings, met: Scope) -> list[str]:
    yields = defaultdict(list)
    for tile in met.tiles:
        if tile.use == Use.HARVEST:
            yields[_yield(tile)].append(tile.name)
    growth = (f"{tile.name} into {tile.grows_into}" for tile in met.tiles if tile.grows_into)
    walkable = listed(tile.name for tile in met.tiles if tile.walkable)
    gathered = {
        role: listed(dict.fromkeys(g for t in met.tiles if t.role == role for g in t.gives))
        for role in dict.fromkeys(tile.role for tile in met.tiles if tile.role)
    }
    crafters = listed(dict.fromkeys(action.role for action in met.actions if action.role))
    roles = [
        "Roles: "
        + "".join(f"a {role} gathers {goods}; " for role, goods in gathered.items())
        + f"a {crafters} does craft_ actions. Another role's work fails "
        f"{100 * settings.alpha:g}% of the time, which tires you but spends no goods."
    ]
    return [
        f"You can walk only on {walkable}. interact gives: "
        + "; ".join(f"{' or '.join(names)}: {gives}" for gives, names in yields.items())
        + ". It also opens chests and takes stairs.",
        f"You carry at most {GOODS[GOOD['wood']].most} of a material. A better tool does a worse "
        f"one's work. While in view, these slowly grow: {listed(growth)}.",
        *(roles if settings.alpha else []),
    ]


def _yield(tile: Tile) -> str:
    return amounts(tile.gives) + (f" (needs {amount('pick', tile.pick)})" if tile.pick else "")


def _making(met: Scope) -> list[str]:
    groups = defaultdict(list)
    for action in met.actions:
        if action.effect in (Effect.MAKE, Effect.PLACE):
            groups[_setting(action)].append(f"{action.name}: {_recipe(action)}")
    potions = listed(action.name for action in met.actions if action.effect == Effect.QUAFF)
    effects = listed(dict.fromkeys(good for good, _ in POTION_EFFECTS))
    points = (
        ["Each floor that is new to you gives you a point to train with."]
        if len(met.floors) > 1
        else []
    )
    return [
        *(f"{setting}: {'; '.join(recipes)}." for setting, recipes in groups.items()),
        f"drink_COLOUR_potion raises or lowers one of {effects}; a colour keeps its effect."
        * bool(potions),
        *points,
    ]


def _setting(action: Action) -> str:
    if action.effect == Effect.PLACE:
        return "Onto the free ground that you face"
    if action.stations:
        return f"With {' and '.join(action.stations)} in the 8 cells around you"
    return "Anywhere"


def _recipe(action: Action) -> str:
    if action.effect == Effect.PLACE:
        onto = "" if action.onto == ("ground",) else f" (only onto {' or '.join(action.onto)})"
        return requirements(action) + onto
    named = action.subject in action.name and (
        GOODS[GOOD[action.subject]].levels or action.amount == 1
    )
    return requirements(action) + ("" if named else f" -> {amount(action.subject, action.amount)}")


def _fighting(met: Scope) -> list[str]:
    def by_level(good: str, figures: tuple[int, ...]) -> str:
        made = [
            row.amount for row in met.actions if row.effect == Effect.MAKE and row.subject == good
        ]
        made += [task.gives[good] for task in met.tasks if good in task.gives]
        levels = GOODS[GOOD[good]].levels
        return listed(f"{levels[level - 1]} {figures[level]}" for level in sorted(made))

    names = {action.subject for action in met.actions}
    shots = [
        f"{action.name} ({requirements(action)}) deals {action.amount} {action.subject}"
        for action in met.actions
        if action.effect == Effect.SHOOT
    ]
    boosts = {
        "strength": "Each strength adds 1 to a strike",
        "focus": "Each focus adds 1 to a shot",
        "toughness": f"Each toughness stops {rule.TOUGHNESS_PERCENT}% of damage",
        "enchantment": "An enchantment adds half a strike's damage again, in its element",
        "ward": f"A ward stops {rule.WARD_PERCENT}% of fire and frost damage",
    }
    return [
        f"interact strikes a creature for {rule.SWORD_DAMAGE[0]} damage, or by sword: "
        f"{by_level('sword', rule.SWORD_DAMAGE)}. Armour stops a percent of physical damage: "
        f"{by_level('armour', rule.ARMOUR_PERCENT)}. Shots fly {rule.SHOT_RANGE} cells ahead: "
        f"{'; '.join(shots)}." + "".join(f" {text}." for it, text in boosts.items() if it in names),
        f"Creatures walk only on bare ground. {'; '.join(map(_creature, met.creatures))}.",
    ]


def _creature(row: Creature) -> str:
    facts = [f"{row.health} health"]
    if row.temper == Temper.PASSIVE:
        facts.append(f"gives {amounts(row.gives)}")
    else:
        verb = "shoots" if row.temper == Temper.RANGED else "hits"
        element = "" if row.element == "physical" else f" {row.element}"
        facts.append(f"{verb} for {row.damage}{element} every {row.pause} steps")
    facts += [f"takes {100 - stopped}% of {element}" for element, stopped in row.resists.items()]
    facts += [f"an elite that takes {row.hide} less from each blow"] if row.hide else []
    facts += ["calls for help; its fall ends the game"] if row.waves else []
    return f"{row.name}: {listed(facts)}"
