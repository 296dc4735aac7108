"""The `network` check: a team's pods can reach each other, and a pod outside the team cannot reach them."""

from collections.abc import Iterator

from gpuyard.validation.checks.base import Platform, PlatformCheck, errors_of, result_of, script
from gpuyard.validation.evaluation import pass_or_fail, skipped
from gpuyard.validation.jobs.manifests import Probe
from gpuyard.validation.kueue import busy_pools
from gpuyard.validation.report import Check

NAME = "network"
_PORT = "47811"


def _run(platform: Platform) -> Iterator[Check]:
    if not (team := platform.plan.closed_team):
        yield skipped(NAME, None, [], "every team allows some traffic from outside its namespace")
        return
    # A team's pod gets the tolerations for a tainted node only through a queue.
    queue = _idle_queue(platform, team) if platform.all_nodes_tainted else None
    if platform.all_nodes_tainted and not queue:
        yield skipped(NAME, None, [], f"every node is tainted, and {team} has no quota in an idle pool")
        return
    runner = platform.runner
    (server,) = runner.start([Probe(script("serve", "$(POD_IP)", _PORT), team=team, queue=queue)])
    runner.watch([[server]], lambda probe: probe.state.phase == "running")
    if server.ended or not server.pod:
        runner.stop_jobs()
        yield pass_or_fail(NAME, None, [], errors_of(team, server.ended) if server.ended else [])
        return
    connect = ("connect", server.pod["status"].get("podIP", ""), _PORT)
    # The allowed connection goes first, because a refused one proves nothing unless the server is listening.
    (inside,) = runner.finish([runner.start([Probe(script(*connect, "open"), team=team, queue=queue)])])[0]
    (outside,) = platform.run_probes([Probe(script(*connect, "closed"))])
    problems = errors_of(team, inside, outside)
    if not problems and result_of(inside).connected is not True:
        problems = [f"a pod of {team} cannot reach another pod of {team}"]
    elif not problems and result_of(outside).connected is not False:
        problems = [f"a pod outside {team} reached one inside: the cluster's network does not enforce NetworkPolicy"]
    yield pass_or_fail(NAME, None, sorted({server.node, inside.node, outside.node} - {""}), problems)


def _idle_queue(platform: Platform, team: str) -> str | None:
    """A queue of the team in which a job starts at once, without preempting anybody."""
    idle = set(platform.pool_of.values()) - busy_pools(platform.kube)
    queues = (each for each in platform.plan.queues if each.team == team and each.guaranteed)
    return next((each.pool for each in queues if each.pool in idle), None)


CHECK = PlatformCheck(NAME, applies=lambda platform: bool(platform.plan.queues or platform.plan.closed_team), run=_run)
