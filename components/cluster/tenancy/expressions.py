"""The CEL that the admission policies share, so that a pod and whatever will make one are judged alike."""

from collections.abc import Sequence

from gpuyard.components.admission import literal, resources
from gpuyard.components.cluster.tenancy.namespace import SEPARATOR
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.names import QUEUE_LABEL

QUEUE = literal(QUEUE_LABEL)
ADMITTED = literal("kueue.x-k8s.io/local-queue-name")
"""The label that Kueue puts on what it has admitted."""
GATE = literal("kueue.x-k8s.io/admission")

_CONTROLLER_NAMESPACES = ("kube-system", CHARTS["kueue"].namespace)

BY_CONTROLLER = f"""(
    request.userInfo.username == 'system:kube-controller-manager' ||
    {literal([f"system:serviceaccounts:{name}" for name in _CONTROLLER_NAMESPACES])}.exists(
        group, group in request.userInfo.groups))"""

BY_ADMINISTRATOR = "authorizer.group('').resource('persistentvolumes').check('create').allowed()"

# Refusing a controller's update, or any of an object on its way out, could leave a finalizer in place for ever.
NEW_OR_EDITED = f"request.operation == 'CREATE' || !({BY_CONTROLLER} || has(object.metadata.deletionTimestamp))"

MAKERS = [resources("batch", ["jobs", "cronjobs"]), resources("apps", ["deployments", "statefulsets"])]
"""What teams may create that makes pods. Judging these tells the submitter at once, and not in an event later."""


def by_operator(openings: Sequence[Opening]) -> str:
    accounts = sorted({f"system:serviceaccount:{each}" for opening in openings for each in opening.controllers})
    return f"request.userInfo.username in {literal(accounts)}" if accounts else "false"


def template(of: str) -> str:
    """The pod, or the template of the pods, of the object `of`."""
    return f"""
        request.kind.kind == 'Pod' ? dyn({of}) :
        request.kind.kind == 'CronJob' ? dyn({of}).spec.jobTemplate.spec.template : dyn({of}).spec.template"""


def listed(annotation: str) -> str:
    """The items of one of the namespace's annotations, whose key the CEL `annotation` gives."""
    return f"""
        has(namespaceObject.metadata.annotations) && {annotation} in namespaceObject.metadata.annotations ?
        namespaceObject.metadata.annotations[{annotation}].split({literal(SEPARATOR)}) : []"""


POD_VARIABLES = {
    "pod": template("object"),
    "containers": """
        variables.pod.spec.containers + variables.pod.spec.?initContainers.orValue([]) +
        variables.pod.spec.?ephemeralContainers.orValue([])""",
    "annotations": "variables.pod.?metadata.?annotations.orValue({})",
}
