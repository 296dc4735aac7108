"""gpuyard's agent, which tells teams what is free, records usage, holds or stops jobs, and marks selected nodes."""

from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Pods
from gpuyard.spec.names import AGENT

ADDON = Addon(
    key="gpuyard-agent",
    component="gpuyard.components.agent.component:Agent",
    # The first stage after the teams' namespaces.
    stage="monitoring",
    when=lambda cluster: bool(cluster.teams) or any(pool.spec.selector for pool in cluster.pools.values()),
    needs=(),
    namespace=AGENT,
    pod_security="restricted",
    charts=(),
    pods=(Pods(1, 20, 64),),
    monitors=(),
    job_kinds=(),
    access=Opening(),
)
