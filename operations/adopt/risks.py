"""Answers the warnings that `check` gives about GPU software which gpuyard did not install.

`check` cannot see the cluster, and this command can. A warning is waived only if the cluster shows that it does not
apply. One that does apply gets the setting that accepts it, and an entry in the list.
"""

from collections.abc import Mapping

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.amounts import is_daemon
from gpuyard.operations.adopt.notes import Notes
from gpuyard.operations.adopt.nvidia.software import TOLERATION_RULES, has_exporter
from gpuyard.operations.adopt.pools import Draft
from gpuyard.operations.adopt.reading import Snapshot
from gpuyard.policies.adoption.taints import shut_out
from gpuyard.policies.review import review
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.existing.distributions import DEVICE_PLUGIN, GPU_OPERATOR

_NO_METRICS = "gpu-metrics-missing"


def answers(written: Json, drafts: Mapping[str, Draft], cluster: Cluster, snapshot: Snapshot, notes: Notes) -> Json:
    """The sections to add to `written`, or to replace in it."""
    sections: Json = {}
    if cluster.gpu_pools and cluster.site.nodes.has_only_device_plugin and written["existing"]["distribution"] != "gke":
        sections["validation"] = {"skip": ["gpu-isolation"]}
        risk = "With a device plugin's default settings, a pod that asks for no GPU can use all of its node's."
        notes.comment(("validation",), f"{risk} gpuyard does not change yours, so it does not test that.")
        notes.gap("installed", [DEVICE_PLUGIN], risk, "Set it up as docs/distributions.md says, and remove `skip`.")
    warned = {each.rule for each in review(written | sections, None).findings}
    waivers: dict[str, str] = {}
    if (rules := warned & set(TOLERATION_RULES)) and _daemons_tolerate(drafts, cluster, snapshot):
        waivers |= dict.fromkeys(rules, "At adoption, the nodes had these taints, and the GPUs' pods tolerated them.")
    if _NO_METRICS in warned:
        namespaces = {cluster.exporter_namespace(pool.accelerator) for pool in cluster.gpu_pools if pool.accelerator}
        if all(has_exporter(snapshot, namespace) for namespace in namespaces):
            waivers[_NO_METRICS] = "At adoption, the cluster ran an exporter of GPU metrics."
        else:
            sections["monitoring"] = False
            notes.comments[("monitoring",)] = ["Off, because nothing exports GPU metrics. See the list below."]
            notes.gap(
                "installed",
                [written["monitoring"]["existing"]["namespace"]],
                "It has a Prometheus, but no exporter runs beside the device plugin, so gpuyard's alerts would fire.",
                "Run one as docs/distributions.md says, and then this command again.",
            )
    return sections | ({"waivers": waivers} if waivers else {})


def _daemons_tolerate(drafts: Mapping[str, Draft], cluster: Cluster, snapshot: Snapshot) -> bool:
    """Whether the DaemonSets' pods in the GPU software's namespace tolerate the taints of their nodes."""
    assert cluster.spec.existing
    namespace = cluster.spec.existing.namespace_of(GPU_OPERATOR) or cluster.addons_in_use[GPU_OPERATOR].namespace
    for group in (drafts[pool.name].group for pool in cluster.gpu_pools):
        pods = (pod for node in group.names for pod in snapshot.pods_by_node[node] if is_daemon(pod))
        if shut_out((pod for pod in pods if pod["metadata"]["namespace"] == namespace), group.taints):
            return False
    return "pods" not in snapshot.unread
