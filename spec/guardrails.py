"""The stack file's keys for prices, the budget, and waivers of findings."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from gpuyard.spec.base import AnyCase, Model

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Pool

HOURS_PER_MONTH = 730


class BudgetSpec(Model):
    """The most that the cluster may cost. A number alone means US dollars a month."""

    hourly: PositiveFloat | None = Field(None, description="US dollars an hour, with every pool at its maximum.")
    monthly: PositiveFloat | None = Field(None, description="US dollars a month, which is 730 such hours.")

    @model_validator(mode="before")
    @classmethod
    def _monthly_alone(cls, value: Any) -> Any:
        return {"monthly": value} if isinstance(value, int | float | str) else value


class Guardrails(Model):
    """The keys of a cluster that concern its cost and the findings that it waives."""

    prices: dict[Annotated[str, AnyCase], NonNegativeFloat] = Field(
        {},
        description="Your prices in US dollars an hour: for a node, by pool or instance type, or for another charge.",
    )
    budget: BudgetSpec | None = Field(None, description="A cluster that can cost more than this is refused.")
    waivers: dict[Annotated[str, AnyCase], str] = Field(
        {}, description="Rules to waive, each with a reason. Only warnings, estimates and conflicts can be waived."
    )

    def usd_per_node_hour(self, pool: "Pool") -> float | None:
        """The hourly price of one node: the pool's own, or that of its most expensive instance type.

        None if any is unknown.
        """
        if pool.name in self.prices:
            return self.prices[pool.name]
        prices = [self.prices.get(each.name, each.usd_per_hour) for each in pool.instance_types]
        known = [price for price in prices if price is not None]
        return max(known) if known and len(known) == len(prices) else None
