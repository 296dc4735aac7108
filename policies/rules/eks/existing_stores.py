"""Rules on AWS stores that exist already, or that are to outlive the cluster."""

from pydantic.alias_generators import to_camel

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.storage import AwsStoreSpec, EfsSpec, FileSystemSpec, LustreSpec, S3Spec

_ONLY_FOR_A_NEW_STORE = ("backup", "lifecycle", "retain", "size", "throughput", "s3", "export")


@cluster_rule("own-store")
def existing_stores_are_usable(cluster: Cluster) -> Problems:
    """An existing store is reachable from the nodes, is opened to them once, and has no key that would change it."""
    if not (eks := cluster.spec.eks):
        return
    seen: dict[tuple[str, str], str] = {}
    for name, spec in cluster.storage.items():
        if isinstance(spec, AwsStoreSpec):
            for key, message, fix in _existing(spec, bool(eks.vpc)) if spec.existing_id else _new(spec):
                yield Problem(f"storage.{name}.{key}", message, fix)
        if isinstance(spec, FileSystemSpec):
            # Two stores may show two folders of one file system, but only one can make its rules or mount targets.
            targets = spec.id if isinstance(spec, EfsSpec) and spec.mount_targets else None
            for key, shared in (("securityGroup", spec.security_group), ("mountTargets", targets)):
                if shared and (first := seen.setdefault((spec.kind, shared), name)) != name:
                    yield Problem(
                        f"storage.{name}.{key}", f"{first} opens {shared} to the nodes already.", "Remove it."
                    )


def _new(spec: AwsStoreSpec) -> Problems:
    for key in ("security_group", "mount_targets"):
        if getattr(spec, key, None):
            yield Problem(
                to_camel(key),
                f"`{to_camel(key)}` is only for a file system that exists.",
                "Add its `id`, or remove the key.",
            )


def _existing(spec: AwsStoreSpec, own_vpc: bool) -> Problems:
    for key in (*_ONLY_FOR_A_NEW_STORE, *(() if isinstance(spec, S3Spec) else ("kms_key",))):
        if key in spec.model_fields_set:
            yield Problem(
                to_camel(key),
                f"This key is for a new store: gpuyard never changes or deletes {spec.existing_id}.",
                "Remove this key.",
            )
    if isinstance(spec, EfsSpec) and spec.mount_targets:
        if spec.security_group:
            message = "New mount targets get a security group of their own."
            yield Problem(
                "securityGroup",
                message,
                "Keep `securityGroup` if the file system has mount targets, else `mountTargets`.",
            )
    elif isinstance(spec, FileSystemSpec) and not own_vpc:
        alone = " If it has no mount targets, add `mountTargets: true`." if isinstance(spec, EfsSpec) else ""
        yield Problem("id", f"Nodes in a new VPC cannot reach {spec.id}.", f"Give its VPC as eks.vpc.{alone}")


@cluster_rule("retain")
def retained_lustre_has_a_lasting_vpc(cluster: Cluster) -> Problems:
    """A Lustre file system is retained only in your own VPC: it can never leave its subnet."""
    for name, spec in cluster.storage.items():
        if (
            isinstance(spec, LustreSpec)
            and spec.retain
            and not spec.id
            and cluster.spec.eks
            and not cluster.spec.eks.vpc
        ):
            message = (
                "The file system would keep the cluster's VPC from being deleted, and no new cluster could reach it."
            )
            yield Problem(
                f"storage.{name}.retain", message, "Use eks.vpc, or keep the data in S3 with `s3` and `export`."
            )
