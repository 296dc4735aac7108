"""CEL that tells from a pod's node selector which pool it can run in. The kubelet itself enforces that selector."""

from collections.abc import Iterable, Mapping

from gpuyard.components.admission import literal
from gpuyard.spec.names import POOL_LABEL
from gpuyard.spec.resolved import Pool

SELECTED_POOL = f"variables.pod.spec.?nodeSelector[?{literal(POOL_LABEL)}].orValue('')"
"""The pool that the pod selects by gpuyard's label, or ''."""


def selects(selector: Mapping[str, str]) -> str:
    """CEL that is true if the pod's node selector has all these labels."""
    terms = (
        f"variables.pod.spec.?nodeSelector[?{literal(key)}].orValue('?') == {literal(value)}"
        for key, value in sorted(selector.items())
    )
    return f"({' && '.join(terms)})"


def confined_to(pools: Iterable[Pool]) -> str:
    """CEL for the first of `pools` outside of which the pod cannot run, or ''."""
    choices = (
        f"{SELECTED_POOL} == {literal(pool.name)}{f' || {selects(pool.selector)}' * bool(pool.spec.selector)} ? "
        f"{literal(pool.name)} : "
        for pool in sorted(pools, key=lambda pool: pool.name)
    )
    return f"({''.join(choices)}'')"
