"""Rules on what FSx for Lustre, EBS and nodes' NVMe disks offer."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.findings import suggest
from gpuyard.spec.quantity import GIB
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.storage import DEFAULT_CLASS, EbsSpec, LocalSpec, LustreSpec

_LUSTRE_SMALLEST, _LUSTRE_STEP = 1200, 2400
_LUSTRE_THROUGHPUTS = (125, 250, 500, 1000)
_EBS_IOPS = {"gp3": (3000, 80_000), "io2": (100, 256_000)}
_GP3_THROUGHPUT = (125, 2000)


def lustre_problems(spec: LustreSpec) -> Problems:
    """The problems with a new Lustre file system's settings, at paths relative to the store."""
    if spec.id:
        return
    gib = (spec.size or 0) / GIB
    if spec.size is None:
        yield Problem("size", "A new Lustre file system needs a size.", "Add size: 1200Gi, or a multiple of 2400Gi.")
    elif gib != _LUSTRE_SMALLEST and gib % _LUSTRE_STEP:
        below = int(gib // _LUSTRE_STEP) * _LUSTRE_STEP
        nearest = sorted({max(below, _LUSTRE_SMALLEST), below + _LUSTRE_STEP})
        yield Problem(
            "size",
            f"FSx for Lustre comes as 1200Gi or in steps of 2400Gi, not as {gib:.0f}Gi.",
            f"Use {' or '.join(f'{each}Gi' for each in nearest)}.",
        )
    if spec.deployment == "scratch":
        yield from _scratch_problems(spec)
    elif spec.throughput not in _LUSTRE_THROUGHPUTS:
        yield Problem(
            "throughput",
            f"FSx for Lustre has no tier of {spec.throughput} MB/s for each TiB.",
            f"Use one of: {', '.join(map(str, _LUSTRE_THROUGHPUTS))}.",
        )
    if not spec.zone:
        yield Problem(
            "zone",
            "A Lustre file system lives in one zone, and can never move.",
            "Give it the zone of the pools that read it.",
        )
    if spec.export and not spec.s3:
        yield Problem("export", "There is no bucket to export to.", "Add s3: s3://BUCKET/PREFIX, or remove export.")


def _scratch_problems(spec: LustreSpec) -> Problems:
    for key, given, why in (
        ("throughput", "throughput" in spec.model_fields_set, "has one speed, 200 MB/s for each TiB"),
        ("kmsKey", spec.kms_key is not None, "is always encrypted with FSx's own key"),
        ("backup", spec.backup, "cannot be backed up, and loses the files of a server that fails"),
    ):
        if given:
            yield Problem(key, f"A scratch file system {why}.", f"Remove {key}, or use `deployment: persistent`.")


@cluster_rule("lustre")
def lustre(cluster: Cluster) -> Problems:
    """A Lustre file system has one of FSx's sizes and tiers, and one of the cluster's zones."""
    eks = cluster.spec.eks
    for name, spec in cluster.storage.items():
        if eks and isinstance(spec, LustreSpec):
            yield from (each._replace(path=f"storage.{name}.{each.path}") for each in lustre_problems(spec))
            if spec.zone and spec.zone not in eks.zones:
                yield Problem(
                    f"storage.{name}.zone", f"The cluster is not in {spec.zone}.", suggest(spec.zone, eks.zones)
                )


@cluster_rule("store-zone", "warning")
def store_in_another_zone(cluster: Cluster) -> Problems:
    """A Lustre file system is in the zone of its teams' pools. Reading across zones is slower, and AWS bills it."""
    for name, spec in cluster.storage.items():
        if isinstance(spec, LustreSpec) and spec.zone:
            users = (team for team in cluster.teams.values() if name in team.spec.volumes)
            zones = {pool.name: pool.spec.zone for team in users for pool in team.pools.values()}
            if away := [f"{pool} ({zone})" for pool, zone in sorted(zones.items()) if zone not in (None, spec.zone)]:
                yield Problem(
                    f"storage.{name}.zone",
                    f"{name} is in {spec.zone}, but its teams run in {', '.join(away)}. "
                    "Every read from there crosses zones, and is billed.",
                    "Put the store and those pools in one zone.",
                )


def backup_problems(spec: LustreSpec) -> Problems:
    """The problem, if any, with a Lustre file system's `backup`, at a path relative to the store."""
    if spec.backup and spec.s3 and spec.deployment != "scratch":
        yield Problem(
            "backup",
            "FSx cannot back up a Lustre file system that is linked to S3.",
            "Remove backup. With export: true, the bucket gets a copy of each new and changed file.",
        )


@cluster_rule("store-backup")
def store_backup(cluster: Cluster) -> Problems:
    """`backup` is asked only of a store that AWS can back up."""
    for name, spec in cluster.storage.items():
        if isinstance(spec, LustreSpec):
            yield from (each._replace(path=f"storage.{name}.{each.path}") for each in backup_problems(spec))


@cluster_rule("ebs")
def ebs_performance(cluster: Cluster) -> Problems:
    """An EBS storage class's IOPS and throughput are within what its volume type offers."""
    for name, spec in cluster.storage.items():
        if not isinstance(spec, EbsSpec):
            continue
        low, high = _EBS_IOPS[spec.type]
        if spec.iops is not None and not low <= spec.iops <= high:
            yield Problem(
                f"storage.{name}.iops", f"{spec.type} does not offer {spec.iops} IOPS.", f"Use {low} to {high}."
            )
        if spec.throughput is None:
            continue
        least, most = _GP3_THROUGHPUT[0], min(_GP3_THROUGHPUT[1], (spec.iops or low) // 4)
        if spec.type != "gp3":
            yield Problem(f"storage.{name}.throughput", "io2's throughput follows its IOPS.", "Remove throughput.")
        elif not least <= spec.throughput <= most:
            yield Problem(
                f"storage.{name}.throughput",
                f"gp3 with {spec.iops or low} IOPS offers {least} to {most} MiB/s, not {spec.throughput}.",
                f"Stay in that range, or raise iops: 4 for each MiB/s, up to {_GP3_THROUGHPUT[1]} MiB/s.",
            )


@cluster_rule("storage-name")
def class_name_is_taken(cluster: Cluster) -> Problems:
    """A storage class on EKS is not named like one that the cluster has already."""
    for name, spec in cluster.storage.items():
        taken = name == "gp2" or (name == DEFAULT_CLASS and isinstance(spec, LocalSpec))
        if cluster.spec.eks and taken and isinstance(spec, EbsSpec | LocalSpec):
            yield Problem(f"storage.{name}", f"The cluster already has a storage class {name}.", "Choose another name.")


@cluster_rule("local-storage")
def local_storage_has_disks(cluster: Cluster) -> Problems:
    """On EKS, the pools that a local storage class names mount NVMe disks."""
    for name, spec in cluster.storage.items() if cluster.spec.eks else ():
        for pool in spec.pools if isinstance(spec, LocalSpec) else ():
            if pool in cluster.pools and not eks_nodes.uses_local_disks(cluster.pools[pool]):
                yield Problem(
                    f"storage.{name}.pools",
                    f"The nodes of {pool} do not mount NVMe disks.",
                    f"Give {pool} an instance type that has some, and localDisks: true.",
                )
