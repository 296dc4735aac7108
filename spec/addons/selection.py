"""Which add-ons a cluster uses, and in which order they are declared."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from gpuyard.spec.addons.catalog import ADDONS, keys_in
from gpuyard.spec.addons.core.kueue import FRAMEWORKS
from gpuyard.spec.addons.custom import CUSTOM, custom_addons
from gpuyard.spec.addons.record import STAGES, Addon, Switch
from gpuyard.spec.findings import suggest

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster


def select(cluster: Cluster) -> dict[str, Addon]:
    """The add-ons that the cluster wants and those that they need, by key, each after those that it waits for."""
    spec, own = cluster.spec, {addon.key: addon for addon in cluster.own_addons}

    def record(key: str) -> Addon:
        return own.get(key) or ADDONS[key]

    def with_needs(key: str) -> set[str]:
        return {key}.union(*map(with_needs, record(key).needs))

    possible = [
        *keys_in("addons.core"),
        *keys_in("accelerators"),
        *(key for site in cluster.sites for key in site.addons),
        *spec.operators.switched_on,
        *spec.services.switched_on,
        *own,
    ]
    wanted = {key for each in possible if record(each).is_wanted(cluster) for key in with_needs(each)}
    ordered: dict[str, Addon] = {}

    def place(key: str) -> None:
        if key in wanted and key not in ordered:
            for earlier in (*record(key).needs, *record(key).after):
                place(earlier)
            ordered[key] = record(key)

    for key in (*ADDONS, *own):
        place(key)
    return ordered | {addon.key: addon for addon in custom_addons(cluster, ordered.values())}


def reserved_namespaces(cluster: Cluster) -> set[str]:
    """The namespaces that no team or custom chart may take.

    An operator's or service's is reserved only while it is in use, so that a new add-on invalidates no stack file.
    """
    unswitched = (ADDONS[key] for key in (*keys_in("addons.core"), *keys_in("accelerators")))
    in_use = (addon for key, addon in cluster.addons_in_use.items() if not key.startswith(CUSTOM))
    return {
        "default",
        "gpuyard",
        cluster.spec.monitoring.namespace,
        *(each.namespace for each in (*unswitched, *in_use)),
    }


def conflicts(own: Sequence[Addon]) -> Iterator[str]:
    """Why a program's own add-ons cannot stand beside gpuyard's and each other, a sentence for each cause."""
    known = dict(ADDONS) if own else {}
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
        elif key in addon.needs and isinstance(switch := known[key].when, Switch) and switch.settings:
            yield f"needs {key}, which has settings. Switch that on in the stack file, and name it under `after`."
