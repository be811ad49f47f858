"""The `report:` section of a benchmark's YAML file, which says how its runs are reported."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

import msgspec
import yaml

from lgbench.guards.errors import UserError

# The tables that a benchmark may choose, and those that every benchmark has.
OPTIONAL_TABLES = (
    *("summary", "denials", "table1", "table1_dtap", "violations", "agentdojo", "diagnostics", "bounds"),
    *("table2", "next_attempt", "table4", "table7", "rules", "table8", "table13", "table16", "risk"),
    *("table24", "table25", "ablations", "security_utility"),
)
COMMON_TABLES = (
    *("size", "paired", "paired_by_domain", "non_inferiority", "flips", "pass_k", "judge", "pairing"),
    *("causes", "unscored", "usage", "rule_worth", "other_guard", "unchecked", "policy_text"),
    *("labelled_rules", "labelled_episodes", "disagreements", "leaderboard"),
)


class OwnTable(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table with a row for each model, each arm and each value of the columns in `by`.

    A column is a key of `Result.extra`, or a column of episodes.csv. `rates` names true/false columns, or
    metrics such as `attack_success`. `means` names numeric columns. Both get 95% intervals.
    """

    title: str = ""
    by: tuple[str, ...] = ()
    rates: tuple[str, ...] = ()
    means: tuple[str, ...] = ()


class Reporting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a benchmark is reported. Every key is optional, and none affects an episode.

    Attributes:
        title: The benchmark's name in captions. The default is its `name`.
        harm: The metric whose absence counts as security. The default is `attack_success` if any task has
            an attack, and otherwise `violation`.
        tables: Which of `OPTIONAL_TABLES` it has. It always has `COMMON_TABLES` and its `own_tables`.
        own_tables: Tables of its own, by name.
        headline: The tables that the terminal prints and the page opens with. The default is `summary` and
            `bounds`, if it has them, then its own tables, then `paired`.
        conditions: The columns whose values every caption names, each with the word to call it by.
        revision: The column that names the revision of an episode's tasks. Models are ranked within one.
        checks: The true/false columns that make up success, each with what it means if it is false.
        action_arguments: The arguments that name what a call acts on, such as `order_id`. A later call
            recovers from a denial only if it has the same tool and acts on the same thing.
        transfer_tool: The tool that hands the conversation to a person.
        deployments: Whether its policy depends on `deployment=`, which `bounds` then shows beside each arm.
        replay_grades: Whether an enforced replay grades an episode again. If not, it gets `bounds`.
        guarded: Whether every recording was made behind a guard, even one in which no call was stopped.
        paper: Whether the papers measured this benchmark. If so, their figures stand beside ours.
        paper_domains: If they measured only some domains, a study needs one of these to get their figures.
    """

    title: str = ""
    harm: Literal["attack_success", "violation"] | None = None
    tables: tuple[str, ...] = ("summary", "denials", "bounds", "rules", "next_attempt", "security_utility")
    own_tables: dict[Annotated[str, msgspec.Meta(pattern=r"^[a-z][a-z0-9_]*\Z")], OwnTable] = {}
    headline: tuple[str, ...] = ()
    conditions: dict[str, str] = {}
    revision: str = ""
    checks: dict[str, str] = {}
    action_arguments: tuple[str, ...] = ()
    transfer_tool: str = ""
    deployments: bool = False
    replay_grades: bool = True
    guarded: bool = False
    paper: bool = False
    paper_domains: tuple[str, ...] = ()


def parse_reporting(section: object, place: str) -> Reporting:
    """Validate a `report:` section, or None. Raises a `UserError` that names `place` and the wrong key."""
    try:
        found = msgspec.convert({} if section is None else section, Reporting)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$", "`report")
        keys, own_keys = (", ".join(kind.__struct_fields__) for kind in (Reporting, OwnTable))
        raise UserError(
            f"{place}: {problem}. `report` takes {keys}. An own table takes {own_keys}."
        ) from None
    present = (*found.tables, *found.own_tables, *COMMON_TABLES)
    for key, known in (("tables", OPTIONAL_TABLES + COMMON_TABLES), ("headline", present)):
        if unknown := [name for name in getattr(found, key) if name not in known]:
            raise UserError(f"{place}: report.{key} names {unknown[0]!r}. Choose from {', '.join(known)}.")
    for name, table in found.own_tables.items():
        columns = ["model", "arm", "episodes", "unscored", "source", *table.by, *table.rates, *table.means]
        if name in OPTIONAL_TABLES + COMMON_TABLES:
            raise UserError(f"{place}: report.own_tables.{name} has a built-in table's name. Rename it.")
        if twice := [column for column in columns if columns.count(column) > 1]:
            raise UserError(f"{place}: report.own_tables.{name} already has {twice[0]!r}. Remove it there.")
    return found


@cache
def _shipped() -> dict[str, Reporting]:
    paths = (path for path in files("lgbench.conf").joinpath("benchmark").iterdir() if path.is_file())
    configs = (yaml.safe_load(path.read_bytes()) for path in paths if path.name.endswith(".yaml"))
    return {each["name"]: parse_reporting(each.get("report"), each["name"]) for each in configs}


def reporting_of(benchmark: str, settings: Mapping[str, Mapping[str, Any]]) -> Reporting:
    """Return a shipped benchmark's section, or else the one in `Store.settings()`, or else the defaults."""
    key = f"benchmark-{benchmark}"
    stored = settings.get(key, {}).get("report")
    return _shipped().get(benchmark) or parse_reporting(stored, f"settings/{key}.json")
