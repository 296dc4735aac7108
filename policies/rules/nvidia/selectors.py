"""A rule on selectors that name a card or an instance type."""

from gpuyard.policies.registry import Problem, Problems, pool_rule
from gpuyard.spec.accelerators.nvidia.names import PRODUCT_LABEL
from gpuyard.spec.catalog import gpu_named
from gpuyard.spec.resolved import Pool

_CARD_LABELS = (PRODUCT_LABEL, "cloud.google.com/gke-accelerator", "k8s.amazonaws.com/accelerator")
_TYPE_LABELS = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")


@pool_rule("selector-hardware", "warning")
def selector_agrees_with_the_hardware(pool: Pool) -> Problems:
    """A `selector` that names a card or an instance type names the one that the pool describes."""
    types = pool.spec.type_names
    for key, value in sorted(pool.spec.selector.items()):
        card = gpu_named(value) if key in _CARD_LABELS else None
        if key in _TYPE_LABELS and types and value not in types:
            selected, described = f"{value} nodes", " and ".join(types)
        # The driver has one name for some cards with two sizes of memory.
        elif card and pool.gpu and not pool.gpu.described and not {*card.products} & {*pool.gpu.products}:
            selected, described = f"nodes with the {card.name}", f"the {pool.gpu.name}"
        else:
            continue
        yield Problem(
            f"selector.{key}",
            f"The selector finds {selected}, but the pool describes {described}. "
            "Quota, jobs' defaults and validation follow the description.",
            f"Correct the selector, or the pool's `{'instanceType' if types else 'hardware.gpu'}`.",
        )
