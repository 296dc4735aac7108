"""The admission policy that keeps room for the platform's pods, which share untainted nodes with unqueued pods.

The platform's pods have a higher priority than any team's, and preempt them. These checks refuse what would get in the
way of that, and tell whoever forgot a job's queue label before the job fills those nodes.
"""

from collections.abc import Collection, Sequence

from gpuyard.components.admission import Check, literal, policy, resources
from gpuyard.components.cluster.kueue import TEAM_NAMESPACES
from gpuyard.components.cluster.tenancy import expressions, namespace
from gpuyard.components.cluster.tenancy.expressions import ADMITTED, QUEUE
from gpuyard.components.cluster.tenancy.pool_selectors import SELECTED_POOL, selects
from gpuyard.components.kubernetes import Manifest
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.names import QUEUE_LABEL, SYSTEM_POOL
from gpuyard.spec.queues import QueuesSpec
from gpuyard.spec.resolved import Pool

_PLATFORM_TAINTS = ["CriticalAddonsOnly", "node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/etcd"]


def _at_once(of: str) -> str:
    """CEL for how many pods the object `of` runs at once."""
    return f"""
        [request.kind.kind == 'CronJob' ? dyn({of}).spec.jobTemplate.spec : dyn({of}).spec].map(spec,
            [spec.?parallelism.orValue(spec.?replicas.orValue(1))].map(count,
                spec.?completions.orValue(count) < count ? spec.completions : count)[0])[0]"""


def _requested(resource: str) -> str:
    """CEL for all the pods' total request. A missing request defaults to the limit, and then to the LimitRange."""
    return f"""
        double(variables.count) * variables.pod.spec.containers.map(each, quantity(string(
            each.?resources.?requests.?{resource}.orValue(each.?resources.?limits.?{resource}.orValue(
                {literal(namespace.DEFAULT_REQUESTS[resource])})))).asApproximateFloat()).sum()"""


def _limit(key: str) -> str:
    """CEL for the team's limit on unqueued pods, CPU or memory, from its namespace's annotation."""
    return f"namespaceObject.metadata.?annotations[?{literal(namespace.UNQUEUED_PREFIX + key)}].orValue('1P')"


def _in_pool(pools: Collection[Pool]) -> str:
    """CEL that is true if the pod names a queue, or selects a pool. Selecting an untainted, queued one is no excuse."""
    untainted = sorted(pool.name for pool in pools if pool.on_kueue and not pool.spec.tainted)
    open_by_label = sorted(selects(pool.selector) for pool in pools if pool.spec.selector and not pool.queued)
    selected = " || ".join([f"!({SELECTED_POOL} in {literal(['', SYSTEM_POOL, *untainted])})", *open_by_label])
    return f"""
        [variables.owner, variables.pod].exists(each, [{QUEUE}, {ADMITTED}].exists(key,
            each.?metadata.?labels[?key].orValue('') != '')) ||
        {selected}"""


_VARIABLES = expressions.POD_VARIABLES | {
    "owner": "request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate : dyn(object)",
    "inPool": _in_pool(()),
    "count": _at_once("object"),
    # An existing object may be edited, but may not grow.
    "capped": f"""
        !variables.inPool && !variables.byController &&
        (request.operation == 'CREATE' || variables.count > {_at_once("oldObject")})""",
    "pools": expressions.annotation_list(literal(namespace.POOLS)),
}

_USE_A_QUEUE = (
    f"Add the label {QUEUE_LABEL}: POOL. "
    "This team's pools: «size(variables.pools) == 0 ? 'none' : variables.pools.join(', ')»."
)


def _within(key: str, setting: str, amount: str, noun: str) -> Check:
    """The check that `amount` is within the limit `key`. The stack file calls that limit `setting`."""
    # The sum of floats may exceed an equal limit by a rounding error.
    return Check(
        f"!variables.capped || {amount} <= quantity({_limit(key)}).asApproximateFloat() * 1.000001",
        f"A «request.kind.kind» without a queue runs on the platform's nodes, where it may take at most "
        f"«{_limit(key)}» {noun} at once (the team's limits.{setting}). {_USE_A_QUEUE}",
    )


def platform_policy(
    queues: QueuesSpec, openings: Sequence[Opening] = (), pools: Collection[Pool] = ()
) -> tuple[Manifest, Manifest]:
    """The policy and its binding."""
    grace = queues.max_grace_seconds
    by_controller = f"{expressions.BY_CONTROLLER} || {expressions.by_operator(openings)}"
    checks = [
        _within("pods", "unqueuedPods", "double(variables.count)", "pods"),
        _within("cpu", "cpu", _requested("cpu"), "CPUs"),
        _within("memory", "memory", _requested("memory"), "of memory"),
        Check(
            f"variables.inPool || variables.pod.spec.?terminationGracePeriodSeconds.orValue(0) <= {grace}",
            f"terminationGracePeriodSeconds may be at most {grace}, because a platform pod that preempts this one "
            "waits that long to start.",
        ),
        Check(
            f"""variables.inPool || !variables.pod.spec.?tolerations.orValue([]).exists(each,
                each.?key.orValue('') in {literal(_PLATFORM_TAINTS)})""",
            f"Nodes with one of these taints are the platform's: {', '.join(_PLATFORM_TAINTS)}. Remove the toleration.",
        ),
        # The scheduler enforces such a term against new pods too, and preempts only on the node that it is trying.
        Check(
            """variables.pod.spec.?affinity.?podAntiAffinity.?requiredDuringSchedulingIgnoredDuringExecution
                .orValue([]).all(term, !has(term.namespaceSelector) &&
                    term.?namespaces.orValue([]).all(name, name == request.namespace))""",
            "A required podAntiAffinity across namespaces would keep other teams' pods from running. "
            "Make it preferred, or remove its namespaces and namespaceSelector.",
        ),
    ]
    return policy(
        "gpuyard-platform",
        [resources("", ["pods"], ["CREATE"]), *expressions.TEMPLATE_KINDS],
        checks,
        # An operator creates its Jobs before Kueue has admitted their owner, so they name no queue yet.
        variables={"byController": by_controller} | _VARIABLES | {"inPool": _in_pool(pools)},
        when=expressions.NEW_OR_EDITED,
        namespaces=TEAM_NAMESPACES,
    )
