"""Lists which parts of a sandbox are real, simulated or not run. Every rehearsal ends with this list."""

from gpuyard.sandbox.layout import Layout
from gpuyard.sandbox.versions import GO_MODULES, PROGRAMS

_RENDERED = "charts-rendered"


def _pinned(environment: str, package: str) -> str:
    return dict(spec.partition("=")[::2] for spec in PROGRAMS[environment])[package]


def note_rendered_chart(layout: Layout) -> None:
    """Records that Helm has rendered a real chart in this sandbox, which `parts` then reports."""
    (layout.folder / _RENDERED).touch()


def parts(layout: Layout) -> dict[str, list[str]]:
    """The sandbox's parts, under the headings Real, Simulated and Not run."""
    pulumi = GO_MODULES["pulumi"][1].removeprefix("v") if layout.upstream else _pinned("tools", "pulumi-core")
    real = [
        f"Pulumi {pulumi}",
        "the policy pack",
        f"Kubernetes {_pinned('tools', 'kubernetes-server')} (API server, scheduler, controllers, etcd)",
        "the probe scripts, on CPU torch over gloo",
    ]
    simulated, absent = ["nodes", "GPUs", "the fabric"], ["container images"]
    if layout.aws:
        real.append(f"terraform-provider-aws {_pinned('aws', 'terraform-provider-aws')}")
        simulated.insert(0, "AWS (moto)")
    if rendered := (layout.folder / _RENDERED).exists():
        real.append(f"Helm {_pinned('helm', 'kubernetes-helm')}, on the charts that were checked")
    if layout.upstream:
        real += ["the Kubernetes provider", f"Kueue {GO_MODULES['kueue'][1].removeprefix('v')} and its chart"]
        absent.append("the other charts' pods" if rendered else "the other charts")
    else:
        simulated.append("the Kubernetes provider (server-side apply)")
        absent += ["the charts' pods" if rendered else "charts (recorded only)", "Kueue (--upstream runs it)"]
    if layout.upstream_files:
        real.append("the charts' CRD schemas")
    else:
        simulated.append("the charts' CRD schemas (they accept anything)")
    return {"Real": real, "Simulated": simulated, "Not run": absent}
