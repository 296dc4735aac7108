"""The shared stores of a cluster on EKS, and the IAM roles with which teams' pods reach them."""

from collections.abc import Mapping
from typing import NamedTuple

import pulumi

from gpuyard.components.addons.platform import Installed, component_of
from gpuyard.components.addons.stages import ready
from gpuyard.components.aws.storage.ebs import EbsStorage
from gpuyard.components.aws.storage.efs import EfsDriver, EfsStore
from gpuyard.components.aws.storage.lustre import LustreDriver, LustreStore
from gpuyard.components.aws.storage.s3 import S3Driver, S3Store
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.aws.team_identity import TeamIdentity
from gpuyard.components.cluster.volumes import SharedStore
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.storage import EfsSpec, LustreSpec, S3Spec


class Storage(NamedTuple):
    """What `build_storage` declared."""

    stores: dict[str, SharedStore]
    identities: dict[str, list[pulumi.Resource]]
    """The resources that give a team's pods their IAM role, by the team's name."""
    outputs: dict[str, pulumi.Input[object]]
    """The keys with which another cluster uses each store in AWS, by the store's name."""


def csi_drivers(addons: Mapping[str, Installed]) -> list[pulumi.Resource]:
    """The resources after which the CSI drivers among `addons` work."""
    drivers = (EbsStorage, EfsDriver, LustreDriver, S3Driver)
    return ready(each for each in addons.values() if isinstance(each.component, drivers))


def build_storage(
    name: str, cluster: Cluster, target: EksTarget, addons: Mapping[str, Installed], parent: pulumi.Resource
) -> Storage:
    """Declares the stores in AWS, and teams' roles. `addons` holds the CSI driver of each kind of store."""
    opts = pulumi.ResourceOptions(parent=parent)
    in_aws: dict[str, EfsStore | LustreStore | S3Store] = {}
    for store, spec in cluster.storage.items():
        stem = f"{name}-{store}"
        match spec:
            case EfsSpec():
                efs, protect = component_of(addons, EfsDriver), cluster.protects(spec)
                in_aws[store] = EfsStore(stem, store, target, efs, spec=spec, protect=protect, opts=opts)
            case LustreSpec():
                lustre, protect = component_of(addons, LustreDriver), cluster.protects(spec)
                in_aws[store] = LustreStore(stem, store, spec, target, lustre, protect=protect, opts=opts)
            case S3Spec():
                s3, protect = component_of(addons, S3Driver), cluster.protects(spec)
                written = any(team.spec.volumes.get(store) == "write" for team in cluster.teams.values())
                in_aws[store] = S3Store(
                    stem, store, target, s3, spec=spec, protect=protect, writable=written, opts=opts
                )

    buckets = {store: each for store, each in in_aws.items() if isinstance(each, S3Store)}
    identities: dict[str, list[pulumi.Resource]] = {
        team.name: [TeamIdentity(f"{name}-pods-{team.name}", team, buckets, target, opts)]
        for team in cluster.teams.values()
        if team.spec.pod_role or team.spec.aws_policies or buckets.keys() & team.spec.volumes.keys()
    }
    return Storage({**in_aws}, identities, {store: each.reuse_keys for store, each in in_aws.items()})
