"""The rights with which the agent releases jobs that wait for other jobs, and the policies that bound them."""

from gpuyard.agent.after import GATE, GATED_BY
from gpuyard.agent.duties.dependencies import Settings
from gpuyard.agent.job_kinds import JOB, JOB_SET, RAY_JOB, TRAIN_JOB, VOLCANO_JOB
from gpuyard.components.admission import Check, literal, policy, resources
from gpuyard.components.agent.duty import BY_AGENT, Duty
from gpuyard.components.cluster.kueue import TEAM_NAMESPACES
from gpuyard.components.services.manifests import rule
from gpuyard.spec.names import TEAM_LABEL
from gpuyard.spec.resolved import Cluster

_HOLDABLE = (JOB, TRAIN_JOB, JOB_SET, RAY_JOB)
_HELD = f"""object.metadata.?annotations[?{literal(GATED_BY)}].orValue('').split(',').exists(
    gate, gate.trim() == {literal(GATE)})"""


def _same_annotations(one: str, other: str) -> str:
    return f"""{one}.metadata.?annotations.orValue({{}}).all(key, key.startsWith('gpuyard.io/') ||
        key == {literal(GATED_BY)} || {other}.metadata.?annotations[?key] == {one}.metadata.?annotations[?key])"""


_ONLY_ITS_ANNOTATIONS = " && ".join(
    [
        *(
            f"object.metadata.?{key} == oldObject.metadata.?{key}"
            for key in ("labels", "finalizers", "ownerReferences")
        ),
        "dyn(object).spec == dyn(oldObject).spec",
        _same_annotations("object", "oldObject"),
        _same_annotations("oldObject", "object"),
    ]
)


def duty(cluster: Cluster) -> Duty:
    """It is always on, since its policy also bounds what the other duties change on jobs."""
    held = [kind for kind in _HOLDABLE if not kind.operator or kind.operator in cluster.addons_in_use]
    awaited = [*held, *[VOLCANO_JOB] * ("volcano" in cluster.addons_in_use)]
    rules = [rule(kind.group, kind.plural, f"get list watch {'patch' * (kind in held)}") for kind in awaited]
    updates = [resources(kind.group, [kind.plural], ["UPDATE"], "*") for kind in _HOLDABLE]
    in_a_team = f"{literal(TEAM_LABEL)} in namespaceObject.metadata.?labels.orValue({{}})"
    bounds = Check(
        f"{in_a_team} && {_ONLY_ITS_ANNOTATIONS}", "The agent may change only its annotations on teams' jobs."
    )
    # A Kueue that is too old, or has its feature gate off, ignores the annotation.
    waits = Check(
        "dyn(object).spec.?suspend.orValue(false) == true",
        "This job waits for other jobs, and stays suspended until they end.",
    )
    return Duty(
        Settings(paths=[kind.path() for kind in awaited]),
        cluster_rules=[*rules, rule("kueue.x-k8s.io", "workloads", "patch")],
        policies={
            "job-annotations": policy("gpuyard-agent-job-annotations", updates, [bounds], when=BY_AGENT),
            "held-jobs": policy("gpuyard-held-jobs", updates, [waits], when=_HELD, namespaces=TEAM_NAMESPACES),
        },
    )
