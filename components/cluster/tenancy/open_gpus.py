"""What the queue policy allows a pod that selects a GPU pool with `queued: false`, and nowhere else."""

from collections.abc import Sequence

from gpuyard.components.admission import Check, literal
from gpuyard.components.cluster.tenancy import namespace
from gpuyard.components.cluster.tenancy.pool_selectors import confined_to
from gpuyard.spec.resolved import Pool


class OpenGpus:
    """The queue policy's parts for these pools. Without any, each part is empty."""

    def __init__(self, pools: Sequence[Pool]) -> None:
        self._pools = sorted((pool for pool in pools if pool.gpu and not pool.queued), key=lambda pool: pool.name)

    @property
    def variables(self) -> dict[str, str]:
        """`open` is the pool to which a pod without a queue is confined, or ''."""
        if not self._pools:
            return {}
        offers = (
            f"variables.open == {literal(pool.name)} ? {literal(namespace.devices(pool))} : " for pool in self._pools
        )
        return {
            "open": f"variables.pool == '' ? {confined_to(self._pools)} : ''",
            "openOffers": f"{''.join(offers)}[]",
        }

    def unless_open(self, *, with_fabric: bool = False) -> str:
        """The end of a CEL condition, which lets such a pod pass."""
        names = [pool.name for pool in self._pools if pool.fabric or not with_fabric]
        return f" || variables.open in {literal(names)}" if names else ""

    @property
    def hint(self) -> str:
        """The end of a refusal, which says how to use the pools."""
        ways = (f"{pool.name} with nodeSelector: {literal(pool.selector)}" for pool in self._pools)
        return f" Or, without a queue, use the pool {', or '.join(ways)}." if self._pools else ""

    @property
    def checks(self) -> list[Check]:
        """A node that matches a second pool has one of gpuyard's taints, so no such pod may tolerate those."""
        if not self._pools:
            return []
        return [
            Check(
                """variables.open == '' || !variables.pod.spec.?tolerations.orValue([]).exists(each,
                    (each.?key.orValue('') == '' || each.key.startsWith('gpuyard.io/')) &&
                    each.?effect.orValue('') in ['', 'NoSchedule'])""",
                "A pod without a queue may not tolerate every taint, or gpuyard's own. "
                "Tolerate only the taints of the pool «variables.open».",
            ),
            Check(
                "variables.open == '' || variables.devices.all(name, name in variables.openOffers)",
                "The pool «variables.open» has no "
                "«variables.devices.filter(name, !(name in variables.openOffers))[0]», "
                "so this would wait for ever. It offers: «variables.openOffers.join(', ')».",
            ),
        ]
