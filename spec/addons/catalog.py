"""Every add-on that gpuyard has. A record is the `ADDON` of a module that is named after its key, and found by itself.

A record is imported when it is first asked for. Iterating over the values of `ADDONS` or `CHARTS` imports them all,
which `gpuyard check` avoids so that its time does not grow with their number.
"""

import importlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from gpuyard.spec.addons.chart import Chart
from gpuyard.spec.addons.record import Addon

_SPEC = Path(__file__).parents[1]

# Lists in deployed resources, such as Kueue's integrations and teams' RBAC rules, follow the catalog's order, and a
# change to them restarts pods. So these add-ons keep their places. All others follow by key, and need no entry here.
_FIRST = """
    gpu-operator nvidia-dra-driver network-operator kueue jobset trainer ray leader-worker-set cert-manager keda kserve
    volcano mlflow argo-workflows argo-cd external-secrets velero opencost kyverno falco istio fluid"""


def _find_modules() -> dict[str, str]:
    folders = ("addons/*", "accelerators/*/addons", "sites/*/addons")
    files = (file.relative_to(_SPEC) for folder in folders for file in _SPEC.glob(f"{folder}/[a-z]*.py"))
    found = {file.stem.replace("_", "-"): ".".join(("gpuyard.spec", *file.parts[:-1], file.stem)) for file in files}
    return {key: found[key] for key in (*_FIRST.split(), *sorted(found))}


_MODULES = _find_modules()


def keys_in(package: str) -> list[str]:
    """The keys of the records in a package below `gpuyard.spec`, such as `addons.services`. It imports none."""
    return [key for key, module in _MODULES.items() if module.startswith(f"gpuyard.spec.{package}.")]


class _Addons(Mapping[str, Addon]):
    def __getitem__(self, key: str) -> Addon:
        addon: Addon = importlib.import_module(_MODULES[key]).ADDON
        return addon

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


ADDONS: Mapping[str, Addon] = _Addons()
"""The records, by key."""


def addon_of_chart(chart: str) -> Addon:
    """The add-on that has the chart of that key. Raises KeyError if none has."""
    # Most charts have their add-on's key, and then no other record is imported.
    for key in sorted(ADDONS, key=lambda key: key != chart):
        if any(each.key == chart for each in ADDONS[key].charts):
            return ADDONS[key]
    raise KeyError(chart)


class _Charts(Mapping[str, Chart]):
    def __getitem__(self, key: str) -> Chart:
        return next(chart for chart in addon_of_chart(key).charts if chart.key == key)

    def __iter__(self) -> Iterator[str]:
        return (chart.key for addon in ADDONS.values() for chart in addon.charts)

    def __len__(self) -> int:
        return sum(1 for _ in self)


CHARTS: Mapping[str, Chart] = _Charts()
"""Every pinned chart, by key."""
