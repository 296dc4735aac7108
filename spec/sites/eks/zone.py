"""The name of an availability zone, as a stack file writes it."""

import re
from typing import Annotated

from pydantic import AfterValidator

from gpuyard.spec.base import AnyCase, refuse


def _zone(zone: str) -> str:
    if not re.fullmatch(r"[a-z]{2,4}(-[a-z]+)+-\d[a-g]", zone):
        refuse("zone", f"{zone!r} is not the name of an availability zone.", "Write it as us-west-2a, not as its id.")
    return zone


Zone = Annotated[str, AnyCase, AfterValidator(_zone)]
