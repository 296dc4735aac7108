"""The admission policies that keep a queued pod in its queue: no edit or deletion may free it from its quota."""

from collections.abc import Sequence

from gpuyard.components.admission import Check, policy, resources
from gpuyard.components.cluster.kueue import TEAM_NAMESPACES
from gpuyard.components.cluster.tenancy import expressions
from gpuyard.components.cluster.tenancy.expressions import ADMITTED, GATE, QUEUE
from gpuyard.components.kubernetes import Manifest
from gpuyard.spec.addons.opening import Kinds

# No team's role may update a pod. These checks hold even if an administrator grants that right.
_POD_EDITS = [
    Check(
        "object.spec.?schedulingGates.orValue([]).filter(gate, gate.name.startsWith('kueue.x-k8s.io/')) == "
        "oldObject.spec.?schedulingGates.orValue([]).filter(gate, gate.name.startsWith('kueue.x-k8s.io/'))",
        "Only Kueue may lift its scheduling gates. It does so once the pod is admitted.",
    ),
    Check(
        "object.spec.?tolerations == oldObject.spec.?tolerations",
        "A pod's tolerations come from its queue, and cannot be added later.",
    ),
    Check(
        """[object, oldObject].all(pod, pod.metadata.?labels.orValue({}).all(key, !key.startsWith('kueue.x-k8s.io/') ||
            key == 'kueue.x-k8s.io/priority-class' ||
            object.metadata.?labels[?key] == oldObject.metadata.?labels[?key]))""",
        "A pod's kueue.x-k8s.io labels cannot be changed. Create a new pod.",
    ),
]


# Kueue itself lifts the gate from a StatefulSet's waiting pods when their template is edited.
_LIFTS_GATE = f"""
    oldObject.spec.?schedulingGates.orValue([]).exists(gate, gate.name == {GATE}) &&
    !object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == {GATE})"""
_ADMITTED_FIRST = Check(
    f"object.metadata.?labels[?{ADMITTED}].hasValue() || has(object.metadata.deletionTimestamp)",
    "This pod keeps its scheduling gate until its queue admits it.",
)

# By default the API server orphans a deleted Job's pods. kubectl always sets a propagation policy.
_DELETES_ITS_PODS = Check(
    """variables.asked in ['Background', 'Foreground'] ||
    (request.kind.kind == 'Job' ? dyn(oldObject).?status.?active.orValue(0) == 0 :
        variables.asked == '' && !('orphan' in oldObject.metadata.?finalizers.orValue([])))""",
    "The pods of this «request.kind.kind» would go on running outside their queue. "
    "Delete it with propagationPolicy: Background, as kubectl does by default.",
)
_PROPAGATION = """
    request.options.?orphanDependents.hasValue() ? (request.options.orphanDependents ? 'Orphan' : 'Background') :
    string(request.options.?propagationPolicy.orValue(''))"""


def policies(queued: Sequence[Kinds]) -> dict[str, tuple[Manifest, Manifest]]:
    """The policies on pod edits, scheduling gates and orphaning deletions. `queued` are the operators' kinds."""
    edited = [resources("", ["pods"], ["UPDATE"])]
    owners = [Kinds("batch", ["jobs"]), Kinds("apps", ["statefulsets"]), *queued]
    return {
        "pod-edits": policy(
            "gpuyard-pod-edits", edited, _POD_EDITS, when=f"!{expressions.BY_CONTROLLER}", namespaces=TEAM_NAMESPACES
        ),
        "gates": policy("gpuyard-gates", edited, [_ADMITTED_FIRST], when=_LIFTS_GATE, namespaces=TEAM_NAMESPACES),
        "orphans": policy(
            "gpuyard-orphans",
            [resources(group, names, ["DELETE"], "*") for group, names in owners],
            [_DELETES_ITS_PODS],
            variables={"asked": _PROPAGATION},
            when=f"""!{expressions.BY_CONTROLLER} && (oldObject.metadata.?labels[?{QUEUE}].hasValue() ||
                request.kind.kind == 'Job' &&
                dyn(oldObject).spec.template.?metadata.?labels[?{ADMITTED}].hasValue())""",
            namespaces=TEAM_NAMESPACES,
        ),
    }
