"""Rules on teams' quota, and on their borrowing and lending limits."""

from collections.abc import Iterator, Mapping

from gpuyard.policies.registry import Problem, Problems, cluster_rule, team_rule
from gpuyard.spec.findings import suggest
from gpuyard.spec.resolved import Cluster, Pool, Team
from gpuyard.spec.resolved.quota import limit_in
from gpuyard.spec.team import Amount


def _amounts(team: Team) -> Iterator[tuple[str, str, Amount | Mapping[str, Amount]]]:
    """Each of the team's quotas and limits, as its key, its pool and its amount."""
    spec = team.spec
    keys = {"quota": spec.quota, "borrowingLimit": spec.borrowing_limit, "lendingLimit": spec.lending_limit}
    return ((key, pool, amount) for key, amounts in keys.items() for pool, amount in sorted(amounts.items()))


def _unit(pool: Pool, resource: str) -> str:
    return "GPUs" if pool.whole_gpus else "vCPUs" if resource == "cpu" else resource


@cluster_rule("quota-pool")
def quota_names_queued_pools(cluster: Cluster) -> Problems:
    """A team's quota names only pools that exist and have a queue."""
    queued = [name for name, pool in cluster.pools.items() if pool.queued]
    for team in cluster.teams.values():
        for name in sorted(team.spec.quota.keys() - queued):
            path = f"teams.{team.name}.quota.{name}"
            if name in cluster.pools:
                message = f"{name} has queued: false, so it is open to all and has no quota."
                yield Problem(path, message, "Remove the quota, or the pool's `queued`.")
            else:
                yield Problem(path, f"There is no pool {name}.", suggest(name, queued) or "Declare it under pools.")


@team_rule("quota-profile")
def quota_fits_the_layout(team: Team) -> Problems:
    """On a mixed MIG layout, quota is given by profile or as a percentage. Only a MIG pool has profiles."""
    for key, name, amount in _amounts(team):
        if name not in team.pools:
            continue
        profiles, path = sorted(team.pools[name].spec.sharing.mig), f"{key}.{name}"
        if isinstance(amount, Mapping) and not profiles:
            yield Problem(path, f"{name} has no MIG profiles to count by.", "Write one number, or a percentage.")
        elif isinstance(amount, Mapping):
            for profile in sorted(amount.keys() - profiles):
                yield Problem(f"{path}.{profile}", f"{name} has no {profile} slices.", suggest(profile, profiles))
        elif len(profiles) > 1 and isinstance(amount, int) and amount:
            example = ", ".join(f"{profile}: N" for profile in profiles)
            message = f"{name} has slices of several sizes, and {amount} does not say which size."
            yield Problem(path, message, f"Write {{{example}}}, or a percentage.")


@cluster_rule("quota-total")
def guarantees_fit_the_pool(cluster: Cluster) -> Problems:
    """Teams are guaranteed no more than a pool has at its maximum size."""
    for name, pool in cluster.pools.items():
        for resource, capacity in pool.capacity.items() if pool.queued else ():
            given = {team.name: team.quota[name][resource] for team in cluster.teams.values() if name in team.quota}
            if (total := sum(given.values())) > capacity:
                shares = ", ".join(f"{team} {count}" for team, count in given.items() if count)
                yield Problem(
                    f"teams.{max(given, key=lambda team: given[team])}.quota.{name}",
                    f"Teams are guaranteed {total} {_unit(pool, resource)} of {name} ({shares}), "
                    f"but it has {capacity} at its maximum size.",
                    f"Take {total - capacity} off the quotas, or add nodes. A team can still borrow what is idle.",
                )


@team_rule("quota-limit")
def limits_go_with_quota(team: Team) -> Problems:
    """Borrowing and lending limits name pools in the team's quota, and a team lends no more than it has."""
    for key, name, amount in _amounts(team):
        path = f"{key}.{name}"
        if name not in team.spec.quota:
            fix = suggest(name, team.spec.quota) or f"Add quota: {{{name}: 0}}, to borrow only."
            yield Problem(path, f"The quota of {team.name} does not name {name}.", fix)
        elif key == "borrowingLimit" and not team.spec.borrow:
            yield Problem(path, "With borrow: false, the team borrows nothing.", "Remove the limit, or `borrow`.")
        elif key == "lendingLimit" and name in team.pools:
            pool, own = team.pools[name], team.quota[name]
            for resource, count in limit_in(pool, amount, own).items():
                if count > own[resource]:
                    message = f"{team.name} cannot lend {count} {_unit(pool, resource)}: it has {own[resource]}."
                    yield Problem(path, message, "Lower the limit. A percentage here is of the pool, as in quota.")


@team_rule("quota-empty", "warning")
def quota_is_of_use(team: Team) -> Problems:
    """A percentage of a pool comes to at least one device, and a team whose quota is 0 may borrow."""
    for name, devices in team.quota.items():
        amount = team.spec.quota[name]
        if any(devices.values()) or not any(team.pools[name].capacity.values()):
            continue
        if not team.spec.borrow:
            message = f"{team.name} has no quota in {name} and may not borrow, so its jobs there wait for ever."
            yield Problem(f"quota.{name}", message, "Raise the quota, or remove borrow: false.")
        elif isinstance(amount, str) and float(amount.removesuffix("%")):
            message = f"{amount} of {name} is less than one device, so nothing is guaranteed."
            yield Problem(f"quota.{name}", message, "Raise it, or write 0 to borrow only.")


@cluster_rule("no-effect", "warning")
def weight_needs_fair_sharing(cluster: Cluster) -> Problems:
    for team in cluster.teams.values():
        if team.spec.weight != 1 and not cluster.spec.queues.fair_sharing:
            message = "With queues.fairSharing: false, weights are ignored."
            yield Problem(f"teams.{team.name}.weight", message, "Remove the weight, or turn fair sharing on.")


@cluster_rule("unused-pool", "warning")
def some_team_names_each_pool(cluster: Cluster) -> Problems:
    """In a cluster with teams, each queued pool is in some team's quota."""
    named = {name for team in cluster.teams.values() for name in team.spec.quota}
    # A misspelt name has its own finding.
    if cluster.teams and named <= cluster.pools.keys():
        for name, pool in cluster.pools.items():
            if pool.queued and name not in named:
                fix = f"Add {name} to a team's quota; 0 lets it borrow."
                yield Problem(f"pools.{name}", f"No team's quota names {name}, so no team can run there.", fix)
