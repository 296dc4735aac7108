"""Every add-on that gpuyard has. A record is found by itself: it is the `ADDON` of a module in one of `_FOLDERS`."""

import importlib
from functools import cache
from pathlib import Path

from gpuyard.spec.addons.chart import Chart
from gpuyard.spec.addons.record import Addon

_SPEC = Path(__file__).parents[1]
_FOLDERS = ("addons/*", "accelerators/*/addons", "sites/*/addons")

# Lists in deployed resources, such as Kueue's integrations and teams' RBAC rules, follow the catalog's order, and a
# change to them restarts pods. So these add-ons keep their places. All others follow by key, and need no entry here.
_FIRST = """
    gpu-operator nvidia-dra-driver network-operator kueue jobset trainer ray leader-worker-set cert-manager keda kserve
    volcano mlflow argo-workflows argo-cd external-secrets velero opencost kyverno falco istio fluid"""


def _records_in(folder: str) -> list[Addon]:
    files = _SPEC.glob(f"{folder}/[a-z]*.py")
    modules = (".".join(("gpuyard.spec", *file.relative_to(_SPEC).with_suffix("").parts)) for file in files)
    return [importlib.import_module(module).ADDON for module in modules]


@cache
def site_addons(site: str) -> frozenset[str]:
    """The keys of the records in that site's own folder."""
    return frozenset(addon.key for addon in _records_in(f"sites/{site}/addons"))


def _records() -> dict[str, Addon]:
    found = {addon.key: addon for folder in _FOLDERS for addon in _records_in(folder)}
    return {key: found[key] for key in (*_FIRST.split(), *sorted(found))}


ADDONS = _records()
"""The records, by key."""

CHARTS: dict[str, Chart] = {chart.key: chart for addon in ADDONS.values() for chart in addon.charts}
"""Every pinned chart, by key."""
