"""Asks Prometheus how busy the devices are that pods hold."""

import json
from http.client import HTTPException
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from gpuyard.kube.errors import ApiError
from gpuyard.validation.records import Record

FRESH_SECONDS = 90
"""A device whose newest sample is older than this has no reading."""


class Exporter(Record):
    """A vendor's series, as its `Metrics` names them. Those from any namespace but `namespace` are ignored."""

    namespace: str
    utilization: str
    activity: str | None
    slice_label: str | None


class Source(Record):
    """Where the devices' use is read."""

    url: str
    exporters: list[Exporter]


class Device(NamedTuple):
    """A GPU, slice or share, and the pod that holds it."""

    team: str
    pod: str
    node: str
    gpu: str
    slice: str


class PrometheusError(ApiError):
    """Prometheus gave no complete answer."""


def busy(source: Source, at: float) -> dict[Device, float]:
    """How busy each device is at that time, from 0 to 1, by the measure that the dashboards prefer."""
    found: dict[Device, float] = {}
    for exporter in source.exporters:
        found |= _ask(source.url, exporter, _latest(exporter), at)
    return found


def peaks(source: Source, at: float, seconds: int) -> dict[Device, float]:
    """For each device that has a reading at that time, the highest of any measure in the `seconds` before it."""
    found: dict[Device, float] = {}
    for exporter in source.exporters:
        by, latest = _labels(exporter), _latest(exporter)
        parts = [
            part
            for series, scale in _measures(exporter)
            for part in (f"{_fresh(series)} / {scale}", f"max_over_time({series}[{seconds}s]) / {scale}")
        ]
        # `or` would keep only the first of the parts that have the same labels.
        union = " or ".join(f'label_replace({part}, "part", "{index}", "", "")' for index, part in enumerate(parts))
        found |= _ask(source.url, exporter, f"max by ({by}) ({union}) and on ({by}) ({latest})", at)
    return found


def _labels(exporter: Exporter) -> str:
    return ", ".join(filter(None, ("exported_namespace", "exported_pod", "node", "gpu", exporter.slice_label)))


def _measures(exporter: Exporter) -> list[tuple[str, int]]:
    """Each series' selector, and its value for a device that is fully busy."""
    own = f'{{namespace="{exporter.namespace}", exported_pod!=""}}'
    return [(f"{name}{own}", scale) for name, scale in ((exporter.activity, 1), (exporter.utilization, 100)) if name]


def _fresh(series: str) -> str:
    return f"({series} and time() - timestamp({series}) < {FRESH_SECONDS})"


def _latest(exporter: Exporter) -> str:
    by = _labels(exporter)
    return " or ".join(f"max by ({by}) ({_fresh(series)}) / {scale}" for series, scale in _measures(exporter))


def _ask(url: str, exporter: Exporter, query: str, at: float) -> dict[Device, float]:
    labels = ("exported_namespace", "exported_pod", "node", "gpu", exporter.slice_label or "")
    form = urlencode({"query": query, "time": f"{at:.3f}"}).encode()
    try:
        with build_opener(ProxyHandler({})).open(f"{url}/api/v1/query", form, timeout=10) as response:
            answer = json.load(response)
        # That is how Prometheus says that it could read only a part of its storage.
        if answer.get("warnings"):
            raise ValueError(answer["warnings"][0])
        values = {
            Device(*(each["metric"].get(label, "") for label in labels)): float(each["value"][1])
            for each in answer["data"]["result"]
        }
    except (AttributeError, HTTPException, LookupError, OSError, TypeError, ValueError) as error:
        raise PrometheusError(f"Prometheus at {url} did not answer: {error}") from error
    # NaN fails this test too.
    return {device: min(value, 1) for device, value in values.items() if value >= 0}
