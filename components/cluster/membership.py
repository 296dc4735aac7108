"""What decides each node's pool, and the admission policy that lets the agent carry out only that."""

from collections.abc import Mapping, Sequence
from typing import Any

from gpuyard.agent.nodes.marks import ANNOTATIONS, SELECTED, Marks
from gpuyard.agent.nodes.membership import Membership, SelectedPool
from gpuyard.components.admission import Check, literal, policy, resources
from gpuyard.components.agent.duty import BY_AGENT
from gpuyard.components.kubernetes import Manifest
from gpuyard.spec.names import AGENT, CONFLICT_TAINT, FAULTY_TAINT, GATE_TAINT, POOL_LABEL
from gpuyard.spec.resolved import Pool


def marks_of(pool: Pool) -> Marks:
    """The pool's labels and taints. A label of its selector stays its owner's, so that removing it frees the node."""
    return Marks(
        labels={key: value for key, value in pool.labels.items() if key not in pool.spec.selector},
        taints=[taint.model_dump(exclude_defaults=True) for taint in pool.taints],
        gated=bool(pool.health),
    )


def membership(pools: Sequence[Pool]) -> Membership:
    """The settings with which both `pulumi up` and the agent put nodes into `pools`."""
    selected = {
        pool.name: SelectedPool(
            selector=dict(sorted(pool.spec.selector.items())),
            marks=marks_of(pool),
            min_nodes=pool.min_nodes,
            max_nodes=pool.max_nodes,
        )
        for pool in sorted(pools, key=lambda pool: pool.name)
        if pool.spec.selector
    }
    return Membership(
        pools=selected,
        named=dict(sorted((node, pool.name) for pool in pools for node in pool.spec.nodes.names)),
        created=sorted(pool.name for pool in pools if not pool.spec.selector and not pool.spec.nodes.names),
    )


def _table(rows: Mapping[str, Any]) -> str:
    """A CEL map. Its values are `dyn`, because an empty list would not have the type of the others."""
    return "{" + ", ".join(f"{literal(key)}: dyn({literal(value)})" for key, value in rows.items()) + "}"


def _changed(old: str, new: str) -> str:
    """CEL for the keys whose values differ between two maps."""
    return f"{new}.filter(key, {old}[?key] != {new}[?key]) + {old}.filter(key, !(key in {new}))"


def _taints(of: str) -> str:
    return f"{of}.spec.?taints.orValue([]).map(each, each.key + '=' + each.?value.orValue('') + ':' + each.effect)"


def node_policy(settings: Membership) -> tuple[Manifest, Manifest]:
    """The policy that limits the agent's patches of nodes to what `Membership.patch` gives, and its binding."""
    pools = settings.pools
    taints = {
        name: [f"{each['key']}={each.get('value', '')}:{each['effect']}" for each in pool.marks.taints]
        for name, pool in pools.items()
    }
    labels = {name: pool.marks.labels for name, pool in pools.items()}
    # `?` stands for the pool of a selected node whose label somebody has changed.
    labels |= {"": {}, "?": {key: "" for each in labels.values() for key in each}}
    taints |= {"": [], "?": sorted({taint for each in taints.values() for taint in each})}
    variables = {
        "selectors": _table({name: pool.selector for name, pool in pools.items()}),
        "labels": _table(labels),
        "taints": _table(taints),
        "old": "oldObject.metadata.?labels.orValue({})",
        "new": "object.metadata.?labels.orValue({})",
        "oldNotes": "oldObject.metadata.?annotations.orValue({})",
        "newNotes": "object.metadata.?annotations.orValue({})",
        "matching": """variables.selectors.filter(pool, variables.selectors[pool].all(key,
            key in variables.old && variables.old[key] == variables.selectors[pool][key]))""",
        "label": f"variables.old[?{literal(POOL_LABEL)}].orValue('')",
        "fixed": f"""object.metadata.name in {literal(list(settings.named))} ||
            variables.label in {literal(settings.created)} && !({literal(SELECTED)} in variables.oldNotes)""",
        "conflict": "size(variables.matching) + (variables.fixed ? 1 : 0) > 1",
        # The pools by selector that the node leaves and joins, which are the same if it stays. '' is none.
        "from": f"""!({literal(SELECTED)} in variables.oldNotes) ? '' :
            variables.label in variables.selectors ? variables.label : '?'""",
        "to": """variables.fixed ? '' : variables.from in variables.matching ? variables.from :
            size(variables.matching) == 1 ? variables.matching[0] : ''""",
        "oldTaints": _taints("oldObject"),
        "newTaints": _taints("object"),
    }
    conflict, leaves = f"{CONFLICT_TAINT}=:NoSchedule", "variables.from != '' && variables.to == ''"
    checks = [
        Check(
            f"""[object, oldObject].all(each, each.spec.all(key, key == 'taints' ||
                object.spec[?key] == oldObject.spec[?key])) &&
            object.metadata.?finalizers == oldObject.metadata.?finalizers &&
            object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
            ({_changed("variables.oldNotes", "variables.newNotes")}).all(key,
                key in {literal(ANNOTATIONS)} && variables.from + variables.to != '')""",
            "The agent may change only a node's labels and taints, and its own record of them.",
        ),
        Check(
            f"""({_changed("variables.old", "variables.new")}).all(key,
                key in variables.labels[variables.to] || key in variables.labels[variables.from]) &&
            variables.labels[variables.to].all(key,
                key in variables.new && variables.new[key] == variables.labels[variables.to][key]) &&
            (!({leaves}) || !(variables.new[?{literal(POOL_LABEL)}].orValue('') in variables.selectors))""",
            "The agent may give a node only the labels of the pool whose selector it matches.",
        ),
        Check(
            f"""variables.newTaints.all(taint, taint in variables.oldTaints ||
                taint in variables.taints[variables.to] ||
                variables.conflict && taint == {literal(conflict)} ||
                variables.to != '' && variables.label == '' && taint == '{GATE_TAINT}=untested:NoSchedule')""",
            "The agent may give a node only the taints of the pool whose selector it matches.",
        ),
        Check(
            f"""variables.oldTaints.all(taint, taint in variables.newTaints ||
                variables.from != variables.to && taint in variables.taints[variables.from] &&
                    !(taint in variables.taints[variables.to]) ||
                !variables.conflict && taint == {literal(conflict)} ||
                {leaves} && taint.split('=')[0] in {literal([GATE_TAINT, FAULTY_TAINT])} ||
                variables.taints[variables.to].exists(own, own in variables.newTaints &&
                    own.split('=')[0] == taint.split('=')[0] && own.split(':')[1] == taint.split(':')[1]))""",
            "The agent may take from a node only the taints of a pool whose selector it no longer matches.",
        ),
    ]
    return policy(f"{AGENT}-nodes", [resources("", ["nodes"], ["UPDATE"])], checks, variables=variables, when=BY_AGENT)
