"""What the agent needs in order to record usage, and the policy that keeps teams from changing their copies."""

from gpuyard.agent.duties.usage import Settings
from gpuyard.agent.duties.usage.sampling import PoolRates
from gpuyard.agent.ledger import LEDGER_LABEL, TEAM_COPY
from gpuyard.components.admission import Check, literal, policy, resources
from gpuyard.components.agent.duty import BY_AGENT, Duty
from gpuyard.components.agent.gpu_use import use_source
from gpuyard.components.cluster.kueue import TEAM_NAMESPACES
from gpuyard.components.cluster.monitoring.rules.showback import node_shares
from gpuyard.components.cluster.tenancy.expressions import BY_ADMINISTRATOR, BY_CONTROLLER
from gpuyard.components.services.manifests import rule
from gpuyard.spec.names import AGENT
from gpuyard.spec.resolved import Cluster, Pool

_IS_LEDGER = f"oldObject.metadata.?labels[?{literal(LEDGER_LABEL)}].hasValue() && !has(oldObject.immutable)"


def duty(cluster: Cluster) -> Duty:
    changes = [resources("", ["configmaps"], ["CREATE", "UPDATE", "DELETE"])]
    # A request to delete a whole collection has no name, so the name is taken from the object.
    name = "(request.operation == 'DELETE' ? oldObject : object).metadata.name"
    copies = policy(
        f"{AGENT}-usage",
        changes,
        [Check(f"{BY_AGENT} || {BY_ADMINISTRATOR}", f"Only gpuyard's agent may write the ConfigMap {TEAM_COPY}.")],
        when=f"{name} == {literal(TEAM_COPY)} && !{BY_CONTROLLER}",
        namespaces=TEAM_NAMESPACES,
    )
    # Otherwise the agent could replace the ConfigMap that holds its code.
    deletions = policy(
        f"{AGENT}-ledgers",
        [resources("", ["configmaps"], ["DELETE"])],
        [Check(_IS_LEDGER, "The agent may delete only its ledgers.")],
        when=BY_AGENT,
    )
    pools = {pool.name: _rates(pool, cluster) for pool in cluster.pools.values()}
    return Duty(
        Settings(pools=pools, source=use_source(cluster)),
        # RBAC can limit `create` to a name only for server-side apply, which is how the copies are written.
        cluster_rules=[rule("", "configmaps", "create patch") | {"resourceNames": [TEAM_COPY]}],
        own_rules=[rule("", "configmaps", "get list create update delete")],
        policies={"usage": copies, "ledgers": deletions},
    )


def _rates(pool: Pool, cluster: Cluster) -> PoolRates:
    gpus = pool.gpus_per_node if pool.gpu else 0
    sizes = {name: _rates(pool.of_types([name]), cluster) for name in pool.spec.type_names if pool.mixed}
    return PoolRates(
        gpus=gpus, shares=node_shares(pool), usd_per_hour=cluster.spec.usd_per_node_hour(pool), sizes=sizes
    )
