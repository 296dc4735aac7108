"""Arithmetic on quantities, on what pods request, and on whole devices."""

import math
from collections.abc import Mapping
from decimal import InvalidOperation
from fractions import Fraction
from typing import Any

from kubernetes.utils import parse_quantity

from gpuyard.kube.client import Json


def amount(quantity: Any) -> Fraction:
    """The value of any Kubernetes quantity, in cores, bytes or devices. One that is negative or unreadable is 0."""
    try:
        return max(Fraction(min(parse_quantity(quantity), 2**63)), Fraction(0))
    except (InvalidOperation, ValueError):
        return Fraction(0)


def requested(pod: Json, resource: str) -> Fraction:
    """How much of a resource a pod's containers request."""
    requests = (each.get("resources", {}).get("requests", {}) for each in pod["spec"]["containers"])
    return sum((amount(each[resource]) for each in requests if resource in each), Fraction(0))


def is_daemon(pod: Json) -> bool:
    """Whether a DaemonSet made the pod."""
    return any(owner["kind"] == "DaemonSet" for owner in pod["metadata"].get("ownerReferences", ()))


def divided(total: int, weights: Mapping[str, int]) -> dict[str, int]:
    """`total` in whole parts that are in proportion to `weights`. The largest remainders, then names, round up."""
    whole = sum(weights.values())
    exact = {key: Fraction(total * weight, whole) if whole else Fraction(0) for key, weight in weights.items()}
    parts = {key: math.floor(value) for key, value in exact.items()}
    left = total - sum(parts.values()) if whole else 0
    for key in sorted(exact, key=lambda key: (parts[key] - exact[key], key))[:left]:
        parts[key] += 1
    return parts
