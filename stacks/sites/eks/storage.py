"""The stores and storage classes of a cluster on EKS. A driver is installed only if something needs it."""

from functools import cache

import pulumi

from gpuyard.components.aws.storage.ebs import EbsStorage
from gpuyard.components.aws.storage.efs import EfsDriver, EfsStore
from gpuyard.components.aws.storage.local import LocalStorage
from gpuyard.components.aws.storage.lustre import LustreDriver, LustreStore
from gpuyard.components.aws.storage.s3 import S3Driver, S3Store
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.aws.team_identity import TeamIdentity
from gpuyard.components.cluster.volumes import NfsStore
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.storage import DEFAULT_CLASS, EbsSpec, EfsSpec, LocalSpec, LustreSpec, NfsSpec, S3Spec
from gpuyard.stacks.sites.site import Site


def add_storage(
    name: str, cluster: Cluster, target: EksTarget, site: Site, parent: pulumi.Resource
) -> list[pulumi.Resource]:
    """Returns the drivers."""
    running, at_once = site.options(parent, *site.running), pulumi.ResourceOptions(parent=parent)
    classes = {each: spec for each, spec in cluster.storage.items() if isinstance(spec, EbsSpec)}
    ebs = EbsStorage(f"{name}-ebs", {DEFAULT_CLASS: EbsSpec()} | classes, target, default=DEFAULT_CLASS, opts=running)
    site.storage_class, site.storage_class_ready = DEFAULT_CLASS, [ebs.classes[DEFAULT_CLASS]]
    if local := {each: spec for each, spec in cluster.storage.items() if isinstance(spec, LocalSpec)}:
        LocalStorage(f"{name}-local", local, site.system_selector, cluster.spec, running)

    efs = cache(lambda: EfsDriver(f"{name}-efs", target, running))
    lustre = cache(lambda: LustreDriver(f"{name}-lustre", cluster.spec, running))
    s3 = cache(lambda: S3Driver(f"{name}-s3", target, running))
    stores: dict[str, EfsStore | LustreStore | S3Store] = {}
    for store, spec in cluster.storage.items():
        stem = f"{name}-{store}"
        match spec:
            case EfsSpec():
                protect = cluster.protects(spec)
                stores[store] = EfsStore(stem, store, target, efs(), spec=spec, protect=protect, opts=at_once)
            case LustreSpec():
                protect = cluster.protects(spec)
                stores[store] = LustreStore(stem, store, spec, target, lustre(), protect=protect, opts=at_once)
            case S3Spec():
                protect = cluster.protects(spec)
                written = any(team.spec.volumes.get(store) == "write" for team in cluster.teams.values())
                stores[store] = S3Store(
                    stem, store, target, s3(), spec=spec, protect=protect, writable=written, opts=at_once
                )
            case NfsSpec():
                site.stores[store] = NfsStore(spec)
    site.stores |= stores
    site.outputs["stores"] = {store: each.found_by for store, each in stores.items()}

    buckets = {store: each for store, each in stores.items() if isinstance(each, S3Store)}
    for team in cluster.teams.values():
        if team.spec.pod_role or team.spec.aws_policies or buckets.keys() & team.spec.volumes.keys():
            site.identities[team.name] = [TeamIdentity(f"{name}-pods-{team.name}", team, buckets, target, at_once)]
    return [ebs, *(driver() for driver in (efs, lustre, s3) if driver.cache_info().currsize)]
