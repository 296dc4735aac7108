"""Finds which of the user's overrides cause a refusal, by rendering the chart again without them."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from gpuyard.kube.client import Json
from gpuyard.sandbox.charts.dry_run import WHOLE_CHART, DryRun

Keys = tuple[str, ...]


@dataclass(frozen=True)
class Overrides:
    """The values that the user has set for one release, and what they were merged into."""

    values: Json
    """The values that the user wrote."""
    base: Json
    """The release's values if the user had written nothing."""

    def keys(self) -> list[Keys]:
        """The path of each override that can be left out by itself. Helm replaces a list whole, so a list is one."""
        return list(_leaves(self.values, self.base))

    def without(self, values: Json, left_out: frozenset[Keys]) -> Json:
        """A copy of the merged `values`, with the overrides at the paths `left_out` undone."""
        result = copy.deepcopy(values)
        for keys in left_out:
            _undo(result, self.base, keys)
        return result


def _leaves(values: Json, base: Json) -> Iterator[Keys]:
    for key, value in values.items():
        if value and isinstance(value, dict) and isinstance(below := base.get(key, {}), dict):
            yield from ((key, *rest) for rest in _leaves(value, below))
        else:
            yield (key,)


def _undo(values: Json, base: Json, keys: Keys) -> None:
    key, rest = keys[0], keys[1:]
    if rest:
        if isinstance(values.get(key), dict):
            _undo(values[key], base.get(key, {}), rest)
            if not values[key] and key not in base:
                del values[key]
    elif key in base:
        values[key] = base[key]
    else:
        values.pop(key, None)


def find_causes(
    failed: DryRun, overrides: Overrides, values: Json, dry_run: Callable[[Json], DryRun]
) -> dict[str, list[Keys]]:
    """For each refusal in `failed`, the overrides without which it goes away. `values` has all overrides merged in."""
    keys = overrides.keys()
    run_without = cache(lambda left_out: dry_run(overrides.without(values, left_out)))

    def is_fixed_without(title: str, left_out: frozenset[Keys]) -> bool:
        other = run_without(left_out)
        if WHOLE_CHART in other.refused or title in other.refused:
            return False
        # An object that is no longer rendered may only have been renamed, so no new refusal may appear.
        return title == WHOLE_CHART or title in other.accepted or other.refused.keys() <= failed.refused.keys()

    def causes(title: str) -> list[Keys]:
        if run_without(frozenset(keys)).refused.get(title) == failed.refused[title]:
            return []
        if alone := [each for each in keys if is_fixed_without(title, frozenset([each]))]:
            # Prefer the override that breaks an object to the one that only switches the object on.
            return [each for each in alone if title in run_without(frozenset([each])).accepted] or alone
        if not is_fixed_without(title, needed := frozenset(keys)):
            return []
        for each in keys:
            if len(needed) > 1 and is_fixed_without(title, needed - {each}):
                needed -= {each}
        return [each for each in keys if each in needed]

    return {title: causes(title) for title in failed.refused} if keys else {}
