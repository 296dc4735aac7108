"""Argo CD, which deploys each team's manifests from Git."""

from typing import Annotated

from pydantic import Field

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.addons.record import Addon, Pods, Switch, pod_monitor
from gpuyard.spec.base import Model, OneOrMore

_NAMESPACE = "argocd"


class ArgoCdSpec(Model):
    """The settings of Argo CD."""

    repositories: dict[str, Annotated[tuple[str, ...], OneOrMore]] = Field(
        {},
        description="The Git repositories that each team may deploy from, with `*` for any text. By default, all.",
    )


_CHART = Chart(
    key="argo-cd",
    repository="https://argoproj.github.io/argo-helm",
    version="10.1.1",
    images=(
        Image("global.image", "{repository=quay.io/argoproj/argocd}:{tag=v3.4.4}"),
        Image("dex.image", "{repository=ghcr.io/dexidp/dex}:{tag=v2.45.1}", {"dex.enabled": True}),
        Image("redis.image", "{repository=ecr-public.aws.com/docker/library/redis}:{tag=8.2.3-alpine}"),
    ),
    pull_secrets={"global.imagePullSecrets": "objects"},
    upgrade_crds=False,
)

ADDON = Addon(
    key="argo-cd",
    component="gpuyard.components.addons.argo_cd:ArgoCd",
    stage="services",
    when=Switch("Deploys each team's manifests from Git.", ArgoCdSpec),
    needs=(),
    namespace=_NAMESPACE,
    pod_security="baseline",
    charts=(_CHART,),
    pods=(Pods(6),),
    monitors=(pod_monitor(_NAMESPACE, "metrics"),),
    job_kinds=(),
    access=Opening(write={"engineer": [Kinds("argoproj.io", ["applications"])]}),
)
