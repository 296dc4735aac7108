"""Parses sizes as people write them, and formats quantities in Kubernetes' canonical form."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

from gpuyard.spec.base import refuse

MIB = 2**20
GIB = 2**30
_PREFIXES = "KMGTP"


def parse_size(text: Any) -> int:
    """The number of bytes in a size such as `4800Gi`, `4800 GiB` or `4.8T`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGTP])(i?)B?", str(text).strip(), re.IGNORECASE)
    if not match or not Decimal(match[1]):
        refuse("size", f"{text!r} is not a size.", "Write a positive number and a unit, such as 500Gi or 2Ti.")
    return int(Decimal(match[1]) * (1024 if match[3] else 1000) ** (_PREFIXES.index(match[2].upper()) + 1))


def bytes_quantity(size: int) -> str:
    """Bytes as a canonical quantity, rounded down to KiB. Any other form would show as a change in every preview."""
    count, prefix = size // 1024, 0
    if not count:
        return "0"
    while count % 1024 == 0 and prefix < len(_PREFIXES) - 1:
        count, prefix = count // 1024, prefix + 1
    return f"{count}{_PREFIXES[prefix]}i"


def count_quantity(count: int) -> str:
    """A whole number as a canonical quantity: Kubernetes rewrites 2000 as 2k."""
    for suffix, factor in (("G", 10**9), ("M", 10**6), ("k", 10**3)):
        if count and count % factor == 0:
            return f"{count // factor}{suffix}"
    return str(count)


def cpu_quantity(millicores: int) -> str:
    """Millicores as a canonical CPU quantity, such as `1500m` or `2`."""
    return f"{millicores}m" if millicores % 1000 else count_quantity(millicores // 1000)


Size = Annotated[int, BeforeValidator(parse_size, json_schema_input_type=str), PlainSerializer(bytes_quantity)]
"""A size that a stack file writes with a unit, and that the model holds in bytes."""
