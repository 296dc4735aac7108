"""Which add-ons a cluster uses, and in which order they are declared."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from gpuyard.spec.addons.catalog import ADDONS
from gpuyard.spec.addons.core.kueue import FRAMEWORKS
from gpuyard.spec.addons.custom import custom_addons
from gpuyard.spec.addons.record import STAGES, Addon, Switch
from gpuyard.spec.findings import suggest

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster


def select(cluster: Cluster) -> dict[str, Addon]:
    """The add-ons that the cluster wants and those that they need, by key, each after those that it waits for."""
    known = ADDONS | {addon.key: addon for addon in cluster.own_addons}
    known |= {addon.key: addon for addon in custom_addons(cluster, known.values())}
    of_the_site = {key for site in cluster.sites for key in site.addons}
    possible = [addon for addon in known.values() if addon.stage != "site" or addon.key in of_the_site]
    wanted = {key for addon in possible if addon.is_wanted(cluster) for key in _with_needs(addon, known)}
    ordered: dict[str, Addon] = {}

    def place(addon: Addon) -> None:
        if addon.key in wanted and addon.key not in ordered:
            for key in (*addon.needs, *addon.after):
                place(known[key])
            ordered[addon.key] = addon

    for addon in known.values():
        place(addon)
    return ordered


def _with_needs(addon: Addon, known: Mapping[str, Addon]) -> Iterator[str]:
    yield addon.key
    for key in addon.needs:
        yield from _with_needs(known[key], known)


def conflicts(own: Sequence[Addon]) -> Iterator[str]:
    """Why a program's own add-ons cannot stand beside gpuyard's and each other, a sentence for each cause."""
    known = dict(ADDONS)
    for addon in own:
        said = f"The add-on {addon.key}"
        if addon.key in known:
            yield f"{said} has the key of another add-on. Choose another key."
        if isinstance(addon.when, Switch):
            yield f"{said} has a Switch, but stack files have keys only for gpuyard's add-ons. Use `when=always`."
        if addon.stage == "site":
            yield f"{said} has the stage `site`, which is for a site's own controllers and drivers. Use a later one."
        for other in known.values():
            if addon.pod_security and addon.namespace == other.namespace:
                yield f"{said} would create the namespace {addon.namespace}, which is {other.key}'s. Choose another."
                break
        taken = {chart.key for other in known.values() for chart in other.charts}
        for key in sorted(taken & {chart.key for chart in addon.charts}):
            yield f"{said} has a chart with the key {key}, as another add-on has. Choose another, and give its `name`."
        yield from (f"{said} {problem}" for problem in record_problems(addon, known))
        known.setdefault(addon.key, addon)


def record_problems(addon: Addon, known: Mapping[str, Addon]) -> Iterator[str]:
    """What `addon` names that cannot work, each as the rest of a sentence about it."""
    for kind in addon.job_kinds:
        if kind.framework and kind.framework not in (valid := FRAMEWORKS.split()):
            yield f"names the integration {kind.framework}, which Kueue lacks. {suggest(kind.framework, valid)}"
    for key in (*addon.needs, *addon.after):
        if key not in known:
            yield f"waits for {key}, which is neither gpuyard's add-on nor listed before it. {suggest(key, known)}"
        elif STAGES.index(known[key].stage) > STAGES.index(addon.stage):
            yield f"waits for {key}, whose stage `{known[key].stage}` comes after its own, `{addon.stage}`."
