"""Rules on the pools that Volcano schedules, and on teams' quota in them."""

from gpuyard.policies.registry import Problem, Problems, pool_rule, team_rule
from gpuyard.spec.resolved import Pool, Team


@pool_rule("volcano")
def volcano_can_hold_the_pool(pool: Pool) -> Problems:
    """A pool that Volcano schedules is queued and tainted, has a fixed size, and uses neither DRA nor packing."""
    if pool.spec.scheduler == "volcano":
        keys = {
            "queued": not pool.queued,
            "tainted": not pool.spec.tainted,
            "dra": pool.spec.dra,
            "packed": pool.spec.packed,
            "topology": pool.spec.topology,
        }
        for key in (key for key in keys if keys[key]):
            yield Problem(
                key, f"This `{key}` does not work with `scheduler: volcano`.", f"Remove `{key}` or `scheduler`."
            )
        if pool.karpenter or not pool.fixed_size:
            message = (
                "Volcano creates no pods for a job that the running nodes cannot hold, so this pool would never grow."
            )
            yield Problem("scheduler", message, "Give a managed pool one number of nodes, or leave it to Kueue.")


@team_rule("volcano")
def volcano_has_no_lending_limit(team: Team) -> Problems:
    """No team has a lending limit in such a pool."""
    for name, pool in team.pools.items():
        if pool.spec.scheduler == "volcano" and name in team.spec.lending_limit:
            yield Problem(
                f"lendingLimit.{name}",
                "Volcano's pools lend all idle quota, so they take no limit.",
                "Remove the limit.",
            )
