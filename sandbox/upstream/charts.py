"""Writes the charts that the official provider installs: Kueue's real one, and for the others only their CRDs."""

import json

from gpuyard.sandbox.cluster.crds import chart_crds
from gpuyard.sandbox.layout import Layout
from gpuyard.sandbox.upstream import builds
from gpuyard.spec.addons.catalog import CHARTS


def write_charts(layout: Layout) -> None:
    """Fills `layout.charts` with a chart for each pin."""
    layout.charts.mkdir()
    for pin in CHARTS.values():
        if pin.name == "kueue":
            (layout.charts / pin.name).symlink_to(builds.kueue() / "chart")
        else:
            write_stand_in(layout, pin.name, pin.version)


def write_stand_in(layout: Layout, chart: str, version: str) -> None:
    """Writes a chart that holds only the CRDs known for that chart name, unless the chart exists already."""
    if (folder := layout.charts / chart).exists():
        return
    (folder / "crds").mkdir(parents=True)
    files = {"Chart": {"apiVersion": "v2", "name": folder.name, "version": version}}
    files |= {f"crds/{crd['metadata']['name']}": crd for crd in chart_crds(chart, layout.upstream_files)}
    for name, content in files.items():
        (folder / f"{name}.yaml").write_text(json.dumps(content), encoding="utf-8")
