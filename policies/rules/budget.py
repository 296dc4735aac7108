"""Rules on `prices` and `budget`."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.catalog import PRICES_REGION, instance_type_names
from gpuyard.spec.findings import suggest
from gpuyard.spec.guardrails import HOURS_PER_MONTH
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.resolved.cost import bill, charges, costs


@cluster_rule("price")
def prices_name_something(cluster: Cluster) -> Problems:
    """Each key of `prices` names a pool, an instance type or a charge that `gpuyard plan` lists."""
    for name in sorted(cluster.spec.prices):
        described = any(name == each.name for pool in cluster.pools.values() for each in pool.instance_types)
        if name not in (billed := bill(cluster)) and name not in instance_type_names() and not described:
            near = suggest(name, billed) or ("." in name and suggest(name, instance_type_names()))
            message = f"{name!r} is not a pool, an instance type or a charge of this cluster."
            yield Problem(f"prices.{name}", message, near or "Use a name that `gpuyard plan` lists under Cost.")


@cluster_rule("budget")
def peak_is_within_budget(cluster: Cluster) -> Problems:
    """With every pool at its maximum size, the known prices add up to no more than `budget`."""
    if not (budget := cluster.spec.budget):
        return
    peaks = {name: cost.peak or 0 for name, cost in bill(cluster).items()}
    for period, limit, hours in (("an hour", budget.hourly, 1), ("a month", budget.monthly, HOURS_PER_MONTH)):
        if limit and (peak := round(sum(peaks.values()) * hours, 2)) > limit:
            costliest = max(peaks, key=lambda name: peaks[name])
            yield Problem(
                "budget",
                f"At its peak the cluster costs ${peak:,.2f} {period}, above the budget of ${limit:,.2f}.",
                f"Ask for less ({costliest} costs the most, at ${peaks[costliest] * hours:,.2f}), or raise the budget.",
            )


@cluster_rule("budget-unpriced", "warning")
def budget_covers_everything(cluster: Cluster) -> Problems:
    """With a budget, every pool, store and database has a known price that does not depend on use."""
    if not cluster.spec.budget:
        return
    for name, cost in costs(cluster).items():
        if cost.peak is None:
            message = f"The price of {name} is unknown, so the budget does not count it."
            yield Problem(f"pools.{name}", message, f"Add `prices: {{{name}: DOLLARS_PER_NODE_HOUR}}`.")
    for name, charge in charges(cluster).items():
        if charge.peak is None:
            why = "is billed by how much it holds" if charge.gib_month else "has no known price"
            fix = f"Add what you expect, as `prices: {{{name}: DOLLARS_AN_HOUR}}`."
            yield Problem(name.removesuffix(".backups"), f"{name} {why}, so the budget does not count it.", fix)


@cluster_rule("budget-region", "warning")
def budget_uses_the_regions_prices(cluster: Cluster) -> Problems:
    """With a budget outside us-east-1, `prices` covers the pools and stores. gpuyard has only us-east-1's prices."""
    region = next((site.region for site in cluster.sites if site.region), PRICES_REGION)
    if not cluster.spec.budget or region == PRICES_REGION:
        return
    large = costs(cluster) | {name: each for name, each in charges(cluster).items() if name.startswith("storage.")}
    if listed := [name for name, cost in large.items() if cost.peak and cost.price_source != "yours"]:
        yield Problem(
            "budget",
            f"The budget cannot be checked in {region}: it counts {', '.join(listed)} at the prices of "
            f"{PRICES_REGION}, which may be lower.",
            f"Give the prices of {region} under `prices`.",
        )
