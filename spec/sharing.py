"""A pool's `sharing`: how each of its GPUs is divided among pods."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveInt

from gpuyard.spec.base import AnyCase, Model, refuse

_SELECTS_CARDS = re.compile(r"\d+|devices|device-?filter|mig-?devices|mig-?enabled|mig-?configs", re.IGNORECASE)


def _one_layout(value: Any) -> Any:
    """Answers the forms of the MIG manager's own file, which people copy."""
    entries = value if isinstance(value, list | tuple) else [value]
    maps = [entry for entry in entries if isinstance(entry, dict)]
    if any(_SELECTS_CARDS.fullmatch(str(key)) for entry in maps for key in entry):
        refuse(
            "mig-layout",
            "gpuyard does not support a MIG layout for each card: all cards of a pool are divided alike.",
            "Write one card's slices, mixing profiles if you like: {3g.40gb: 1, 2g.20gb: 1, 1g.10gb: 2}. "
            "Put nodes that need another layout, or whole cards, in another pool.",
        )
    if value and isinstance(value, str | list | tuple):
        refuse(
            "mig-layout",
            "`mig` takes the number of slices of each profile on one card, not a list or the name of a layout.",
            "Write it as a map, such as {1g.10gb: 7} or {3g.40gb: 1, 2g.20gb: 2}. All cards of a pool get those.",
        )
    return value


class SharingSpec(Model):
    time_slicing: int | None = Field(None, ge=2, description="Shares of each card or slice, which take turns.")
    mps: int | None = Field(None, ge=2, le=48, description="Shares of each card, which run at once under MPS.")
    mig: Annotated[dict[Annotated[str, AnyCase], PositiveInt], BeforeValidator(_one_layout)] = Field(
        {}, description="Slices of each card, by profile."
    )

    @property
    def replicas(self) -> int:
        """How many pods may use one GPU or slice at once."""
        return self.time_slicing or self.mps or 1
