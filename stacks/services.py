"""The services that the stack file names."""

from collections.abc import Sequence
from typing import Any

import pulumi

from gpuyard.components.cluster.tenancy import Opening
from gpuyard.components.dynamic.chart_priority import ChartPriority
from gpuyard.components.services import Platform, Service, service_classes
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.team import PeerSpec
from gpuyard.stacks.sites.site import Site


def service_openings(cluster: Cluster) -> list[Opening]:
    spec = cluster.spec.services
    built_in = [kind.opening(spec.enabled[key], cluster) for key, kind in service_classes(spec).items()]
    return built_in + [
        Opening(egress=[PeerSpec(namespace=key, ports=(custom.port,))], teams=custom.teams)
        for key, custom in sorted(spec.custom.items())
        if custom.port
    ]


def build_services(
    name: str, cluster: Cluster, site: Site, monitoring: Sequence[pulumi.Resource], parent: pulumi.Resource
) -> dict[str, Service[Any]]:
    """By key. The teams are built first; `monitoring` brings the kinds of monitors."""
    spec = cluster.spec.services
    platform = Platform(
        cluster, site.eks, site.system_selector, site.namespaces, site.stores, site.pools, monitoring, site.s3_ranges
    )
    running = site.options(parent, *site.running)
    services: dict[str, Service[Any]] = {}
    for field, kind in service_classes(spec).items():
        key = field.replace("_", "-")
        services[key] = kind(f"{name}-service-{key}", spec.enabled[field], platform, running)
    if fluid := services.get("fluid"):
        ChartPriority(f"{name}-fluid", "fluid", fluid.namespace, site.access, site.options(parent, fluid))
    if spec.custom:
        # It imports pulumi_aws.
        from gpuyard.components.addons.custom import Custom

        # A user's chart may hold any kind that ours bring, and so meet their webhooks.
        after = site.options(parent, *site.running, *site.storage_class_ready, *monitoring, *services.values())
        for key, custom in sorted(spec.custom.items()):
            services[key] = Custom(f"{name}-service-{key}", key, custom, platform, after)
    if services:
        site.outputs["services"] = {key: service.outputs for key, service in services.items()}
    return services
