"""Falco, which raises alerts on what running containers do."""

from typing import Annotated, Literal

from pydantic import Field

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Pods, Switch, pod_monitor
from gpuyard.spec.base import AnyCase, Link, Model

_NAMESPACE = "falco"


class FalcoSpec(Model):
    """The settings of Falco."""

    priority: Annotated[Literal["critical", "error", "warning", "notice"], AnyCase] = Field(
        "warning", description="The lowest priority at which a Falco event becomes an alert."
    )
    alertmanager_url: Link | None = Field(
        None, description="The address of your own Alertmanager, for a cluster with `monitoring.existing`."
    )


_CHART = Chart(
    key="falco",
    repository="https://falcosecurity.github.io/charts",
    version="9.1.0",
    images=(
        Image("image", "{registry=docker.io}/{repository=falcosecurity/falco}:{tag=0.44.1}"),
        Image("falcoctl.image", "{registry=docker.io}/{repository=falcosecurity/falcoctl}:{tag=0.13.0}"),
        Image(
            "falcosidekick.image",
            "{registry=docker.io}/{repository=falcosecurity/falcosidekick}:{tag=2.32.0}",
            {"falcosidekick.enabled": False},
        ),
    ),
    pull_secrets={"imagePullSecrets": "objects", "falcosidekick.imagePullSecrets": "objects"},
    upgrade_crds=False,
    awaited=False,
)

ADDON = Addon(
    key="falco",
    component="gpuyard.components.addons.falco:Falco",
    stage="services",
    when=Switch("Alerts on what running containers do.", FalcoSpec),
    needs=(),
    namespace=_NAMESPACE,
    pod_security="privileged",
    charts=(_CHART,),
    pods=(Pods(None, 100, 512), Pods(2)),
    monitors=(pod_monitor(_NAMESPACE, "http"),),
    job_kinds=(),
    access=Opening(),
)
