"""Rules on the folders of an existing cluster's nodes that local storage hands to teams."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.folders import folder, overlap
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.storage import LocalSpec

_SYSTEM_TREES = (
    *("/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/root", "/run", "/sbin", "/sys", "/usr"),
    *("/opt/cni", "/var/log", "/var/run", "/var/snap", "/var/spool"),
    *(
        f"/var/lib/{each}"
        for each in ("cni", "containerd", "containers", "docker", "etcd", "k0s", "kubelet", "rancher")
    ),
)
# These folders themselves are refused, but a folder below one is allowed.
_SYSTEM_FOLDERS = ("/home", "/tmp", "/var/tmp")


class _Folder(NamedTuple):
    """A folder that the nodes of `pools` hand to teams, and the key that declares it."""

    key: str
    path: str
    pools: frozenset[str]


def _classes(cluster: Cluster) -> Iterator[_Folder]:
    for name, spec in sorted(cluster.storage.items()):
        if cluster.spec.existing and isinstance(spec, LocalSpec) and spec.path:
            yield _Folder(f"storage.{name}", spec.path, frozenset(spec.pools))


def _caches(cluster: Cluster) -> Iterator[_Folder]:
    fluid = cluster.settings_of("fluid")
    for name, dataset in sorted(fluid.datasets.items()) if fluid else ():
        if dataset.path:
            yield _Folder(f"services.fluid.datasets.{name}", dataset.path, frozenset([dataset.pool]))


@cluster_rule("local-storage")
def folder_is_not_the_systems(cluster: Cluster) -> Problems:
    """Local storage's `path` neither contains nor lies in a folder of the operating system or of Kubernetes."""
    for key, path, _ in _classes(cluster):
        if folder(path) in map(folder, _SYSTEM_FOLDERS) or any(overlap(path, tree) for tree in _SYSTEM_TREES):
            yield Problem(
                f"{key}.path",
                f"{folder(path)} holds the node's own files. A team that mounts the volume could read and change them.",
                "Use a folder that holds nothing else, such as /raid or /mnt/scratch.",
            )


@cluster_rule("local-storage")
def folder_is_offered_once(cluster: Cluster) -> Problems:
    """On each node, that folder overlaps with no other local storage and no dataset cache."""
    for first, second in combinations([*_classes(cluster), *_caches(cluster)], 2):
        pools = sorted(first.pools & second.pools)
        if pools and first.key.startswith("storage.") and overlap(first.path, second.path):
            yield Problem(
                f"{second.key}.path",
                f"On the nodes of {', '.join(pools)}, {second.path} overlaps with {first.path}, the path of "
                f"{first.key}. A team that mounts one would get the files of the other.",
                "Give each a folder of its own, neither inside the other.",
            )
