"""A whole cluster, from one spec."""

import gc
from collections.abc import Mapping
from typing import Any, Self

import pulumi

from gpuyard.components.cluster.monitoring import Monitoring
from gpuyard.components.cluster.validation import Validation
from gpuyard.components.cluster.volume_guard import VolumeGuard
from gpuyard.components.preflight import cluster_from_config, require
from gpuyard.components.rename_guard import RenameGuard
from gpuyard.spec.cluster import ClusterSpec
from gpuyard.spec.resolved import Cluster, resolve
from gpuyard.stacks.gpus import build_operators
from gpuyard.stacks.late_values import judged
from gpuyard.stacks.maintenance import settled_pools
from gpuyard.stacks.outputs import describe
from gpuyard.stacks.services import build_services
from gpuyard.stacks.sites.existing import build_existing
from gpuyard.stacks.sites.site import Site
from gpuyard.stacks.teams import build_teams
from gpuyard.stacks.workloads import build_workloads


class AiCluster(pulumi.ComponentResource):
    """Runs the preflight rules, declares the cluster that `spec` describes, and ends by validating its nodes.

    `spec` is a model, resolved or not, or a map with the keys of a stack file. In a map, `name` may be left out,
    and ids and ARNs may be Outputs. `region` is by default `aws:region`.
    """

    def __init__(
        self,
        name: str,
        spec: Cluster | ClusterSpec | Mapping[str, Any],
        opts: pulumi.ResourceOptions | None = None,
        *,
        region: str | None = None,
    ) -> None:
        # Pulumi's SDKs make millions of objects that last, and scanning them takes a quarter of a program's time.
        gc.set_threshold(200_000)
        self.cluster = cluster = _resolved(name, spec, region or pulumi.Config("aws").get("region"))
        require(cluster)
        volumes, renames = VolumeGuard(), RenameGuard()
        super().__init__("gpuyard:stacks:AiCluster", name, None, renames.watching(volumes.watching(opts)))
        with volumes.collecting(), renames.collecting(name, self):
            site = self._build(name, cluster)
        volumes.declare(name, cluster, site.access, site.options(self))
        self.register_outputs(self.outputs)

    def _build(self, name: str, cluster: Cluster) -> Site:
        site = _build_site(name, cluster, self)
        self.provider = site.provider
        operators = build_operators(name, cluster, site, self)
        platform = build_teams(name, cluster, site, self)
        monitor_kinds: list[pulumi.Resource] = []
        if cluster.spec.monitoring.enabled:
            monitoring = Monitoring(
                f"{name}-monitoring",
                cluster,
                system_selector=site.system_selector,
                storage_class=site.storage_class,
                opts=site.options(self, *site.running, *site.storage_class_ready),
            )
            platform.append(monitoring)
            monitor_kinds = monitoring.crds
        services = build_services(name, cluster, site, monitor_kinds, self)
        settled = settled_pools(name, cluster, site, operators, self)
        rolled = site.roll_pools(settled)
        validation = Validation(
            f"{name}-validation",
            cluster,
            site.access,
            pools_after={
                pool: [*after, *([rolled[pool]] if pool in rolled else [])] for pool, after in settled.items()
            },
            platform_after=platform,
            stores=site.stores,
            opts=site.options(self),
        )
        build_workloads(name, cluster, site, self, [*platform, *services.values()], validation)
        self.outputs = {**describe(cluster), **site.outputs, "validation": validation.report}
        return site

    @classmethod
    def from_config(cls, opts: pulumi.ResourceOptions | None = None) -> Self:
        """The cluster under `gpuyard:cluster` in the stack's file."""
        cluster = cluster_from_config()
        return cls(cluster.name, cluster, opts)

    def export(self) -> None:
        """Makes this cluster's outputs the stack's."""
        for key, value in self.outputs.items():
            pulumi.export(key, value)


def _resolved(name: str, spec: Cluster | ClusterSpec | Mapping[str, Any], region: str | None) -> Cluster:
    if isinstance(spec, Cluster):
        return spec
    return resolve(spec, region) if isinstance(spec, ClusterSpec) else judged({"name": name, **spec}, region)


def _build_site(name: str, cluster: Cluster, parent: pulumi.Resource) -> Site:
    if cluster.spec.existing:
        return build_existing(name, cluster, cluster.spec.existing, parent)
    # Importing pulumi_aws takes half a second, which an existing cluster need not pay.
    from gpuyard.stacks.sites.eks.cluster import build_eks

    return build_eks(name, cluster, parent)
