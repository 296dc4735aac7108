"""What the agent needs in order to warn and stop idle jobs, and the policy that bounds it."""

from gpuyard.agent.duties.idle import Settings
from gpuyard.agent.duties.idle.jobs import STOPPABLE, PoolLimits
from gpuyard.agent.duties.idle.notices import IDLE_ANNOTATION
from gpuyard.components.admission import Check, literal, policy, resources
from gpuyard.components.agent.duty import BY_AGENT, Duty
from gpuyard.components.agent.gpu_use import use_source
from gpuyard.components.services.manifests import rule
from gpuyard.spec.names import AGENT, TEAM_LABEL
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.thresholds import duration_text

_KUEUE = "kueue.x-k8s.io"
_ONLY_STOPS = " && ".join(
    [
        f"{literal(TEAM_LABEL)} in namespaceObject.metadata.?labels.orValue({{}})",
        "(!object.spec.?active.orValue(true) || oldObject.spec.?active.orValue(true))",
        *(
            f"object.metadata.?{key} == oldObject.metadata.?{key}"
            for key in ("labels", "finalizers", "ownerReferences")
        ),
        """[object, oldObject].all(each, each.spec.all(key, key == 'active' ||
            object.spec[?key] == oldObject.spec[?key]))""",
        f"""[object, oldObject].all(each, each.metadata.?annotations.orValue({{}}).all(key,
            key == {literal(IDLE_ANNOTATION)} ||
            object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))""",
    ]
)


def duty(cluster: Cluster) -> Duty:
    """It is on even if no pool has `idleGpus`, so that removing the key takes back the warnings."""
    pools = {
        pool.name: PoolLimits(
            resources=list(pool.devices),
            warn_seconds=float(idle.warn_after),
            stop_seconds=float(idle.stop_after),
            warn_text=duration_text(idle.warn_after),
            total_text=duration_text(idle.warn_after + idle.stop_after),
        )
        for pool in cluster.gpu_pools
        if (idle := pool.spec.idle_gpus)
    }
    workloads = policy(
        f"{AGENT}-workloads",
        [resources(_KUEUE, ["workloads"], ["UPDATE"], "*")],
        [Check(_ONLY_STOPS, f"The agent may only deactivate a team's Workload, and set its {IDLE_ANNOTATION}.")],
        when=BY_AGENT,
    )
    # The policy of the duty `dependencies` limits its patches of jobs to gpuyard's annotations.
    kinds = (kind for kind in STOPPABLE if not kind.operator or kind.operator in cluster.addons_in_use)
    rules = [rule(kind.group, kind.plural, "get patch") for kind in kinds]
    return Duty(
        Settings(pools=pools, source=use_source(cluster)),
        cluster_rules=[*rules, rule(_KUEUE, "workloads", "patch"), rule("", "events", "create")],
        policies={"workloads": workloads},
    )
