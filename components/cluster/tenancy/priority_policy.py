"""The admission policy that lets only engineers use the priority of production servers, or a higher one."""

from collections.abc import Sequence

from gpuyard.components.admission import Check, literal, policy, resources
from gpuyard.components.cluster.kueue import TEAM_NAMESPACES
from gpuyard.components.cluster.tenancy import expressions
from gpuyard.components.kubernetes import Manifest
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.queues import QueuesSpec

_LABEL = literal("kueue.x-k8s.io/priority-class")

# The Jobs and pods that operators create are exempt, so this looks at every pod template in the operators' own kinds.
_VARIABLES = {
    "spec": "dyn(object).?spec.orValue({})",
    "jobSet": "variables.spec.?template.?spec.orValue(variables.spec)",
    "ray": "variables.spec.?rayClusterSpec.orValue(variables.spec)",
    "jobs": """
        [dyn(object), variables.spec.?jobTemplate.orValue({})] +
        variables.jobSet.?replicatedJobs.orValue([]).map(each, each.?template.orValue({}))""",
    "groups": """
        [variables.ray.?headGroupSpec.orValue({})] + variables.ray.?workerGroupSpecs.orValue([]) +
        variables.spec.?tasks.orValue([]) + variables.jobs.map(each, each.?spec.orValue({}))""",
    "parts": """
        variables.jobs + variables.groups.map(each, each.?template.orValue({})) +
        [variables.spec.?submitterPodTemplate.orValue({})]""",
    "named": f"""
        variables.parts.map(each, each.?spec.?priorityClassName.orValue('')) +
        variables.parts.map(each, each.?metadata.?labels[?{_LABEL}].orValue(''))""",
}
_BY_ENGINEER = "authorizer.group('apps').resource('deployments').namespace(request.namespace).check('create').allowed()"


def priority_policy(queues: QueuesSpec, openings: Sequence[Opening] = ()) -> tuple[Manifest, Manifest]:
    """The policy and its binding. It matches only the kinds that a scientist may write."""
    reserved = queues.engineers_priorities
    others = ", ".join(name for name in queues.all_priorities if name not in reserved)
    check = Check(
        f"size(variables.reserved) == 0 || {_BY_ENGINEER}",
        "The priority «variables.reserved[0]» is for the team's engineers, who run its servers. "
        + (f"Use one of: {others}." if others else "Leave the priority out."),
    )
    operator_kinds = [kinds for opening in openings for kinds in opening.write.get("scientist", ())]
    return policy(
        "gpuyard-priorities",
        [
            resources("", ["pods"], ["CREATE"]),
            resources("batch", ["jobs", "cronjobs"]),
            *(resources(group, names, version="*") for group, names in operator_kinds),
        ],
        [check],
        variables=_VARIABLES | {"reserved": f"variables.named.filter(name, name in {literal(reserved)})"},
        when=f"""!({expressions.BY_CONTROLLER} || {expressions.by_operator(openings)} ||
            has(object.metadata.deletionTimestamp))""",
        namespaces=TEAM_NAMESPACES,
    )
