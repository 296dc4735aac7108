"""Volcano, which takes Kueue's place on the pools that have `scheduler: volcano`."""

import json
from typing import TYPE_CHECKING

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.addons.record import (
    Addon,
    JobKind,
    Monitor,
    Pods,
)
from gpuyard.spec.names import POOL_LABEL

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster, Pool


_NAMESPACE = "volcano-system"
CONTROLLER = f"system:serviceaccount:{_NAMESPACE}:volcano-controllers"


def volcano_pools(cluster: "Cluster") -> list["Pool"]:
    """The pools that Volcano schedules."""
    return [pool for pool in cluster.pools.values() if pool.spec.scheduler == "volcano"]


def queue_name(team: str, pool: str) -> str:
    """The name of the Volcano Queue that holds a team's quota in a pool."""
    return f"{team}.{pool}"


def _access(cluster: "Cluster") -> Opening:
    """A pod counts as queued if Volcano made it for the Queue of its team and of the pool that it selects."""
    selected = f"variables.pod.spec.?nodeSelector[?{json.dumps(POOL_LABEL)}].orValue('')"
    scheduled = f"""
        request.kind.kind == 'Pod' && request.userInfo.username == {json.dumps(CONTROLLER)} &&
        variables.pod.spec.?schedulerName.orValue('') == 'volcano' &&
        {selected} in {json.dumps([pool.name for pool in volcano_pools(cluster)])} &&
        variables.annotations[?'volcano.sh/queue-name'].orValue('') == request.namespace + '.' + {selected} ?
        {selected} : ''"""
    return Opening(
        read=[Kinds("scheduling.volcano.sh", ["podgroups"])],
        write={"scientist": [Kinds("batch.volcano.sh", ["jobs"])]},
        scheduled=scheduled,
    )


_CHART = Chart(
    key="volcano",
    repository="https://volcano-sh.github.io/helm-charts",
    version="1.15.1",
    images=(
        Image(
            "basic",
            "{image_registry=docker.io}/{admission_image_name=volcanosh/vc-webhook-manager}:"
            "{image_tag_version=v1.15.1}",
        ),
        Image(
            "basic",
            "{image_registry=docker.io}/{controller_image_name=volcanosh/vc-controller-manager}:"
            "{image_tag_version=v1.15.1}",
        ),
        Image(
            "basic",
            "{image_registry=docker.io}/{scheduler_image_name=volcanosh/vc-scheduler}:{image_tag_version=v1.15.1}",
        ),
    ),
    pull_secrets={"basic.image_pull_secret": "name"},
    upgrade_crds=False,
)

ADDON = Addon(
    key="volcano",
    component="gpuyard.components.addons.volcano:Volcano",
    stage="operators",
    when=lambda cluster: bool(volcano_pools(cluster)),
    needs=(),
    namespace=_NAMESPACE,
    pod_security="baseline",
    charts=(_CHART,),
    pods=(Pods(3),),
    monitors=(Monitor("volcano", ({"port": "metrics"},)),),
    job_kinds=(JobKind("batch.volcano.sh", "jobs", None),),
    access=_access,
)
