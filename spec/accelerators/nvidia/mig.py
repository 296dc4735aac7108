"""MIG profiles, and whether a set of them fits on one GPU.

Profile names are those of the GPU Operator's default layouts (v26.7.0) and of NVIDIA's MIG user guide.
Placements are those that `nvidia-smi mig -lgipp` lists, as printed in that guide.
"""

import re
from collections.abc import Mapping, Sequence

from gpuyard.spec.accelerators.gpu_model import SliceProfile


def _profiles(*rows: tuple[str, int, tuple[int, ...]]) -> dict[str, SliceProfile]:
    """Profiles from rows of name, memory slices and starts. A name such as 3g.40gb gives compute slices and memory."""
    return {
        name: SliceProfile(name, int(name[3:].partition("gb")[0]), int(name[0]), memory_slices, starts)
        for name, memory_slices, starts in rows
    }


def seven_slices(eighth: int, quarter: int, half: int, whole: int) -> dict[str, SliceProfile]:
    """The profiles of an A100 or its successors, from the GB that their names give to each part of the memory."""
    return _profiles(
        (f"1g.{eighth}gb", 1, (0, 1, 2, 3, 4, 5, 6)),
        (f"1g.{eighth}gb+me", 1, (0, 1, 2, 3, 4, 5, 6)),
        (f"1g.{quarter}gb", 2, (0, 2, 4, 6)),
        (f"2g.{quarter}gb", 2, (0, 2, 4)),
        (f"3g.{half}gb", 4, (0, 4)),
        (f"4g.{half}gb", 4, (0,)),
        (f"7g.{whole}gb", 8, (0,)),
    )


def four_slices(quarter: int) -> dict[str, SliceProfile]:
    """The profiles of an A30, from the GB that their names give to a quarter of the memory."""
    return _profiles(
        (f"1g.{quarter}gb", 1, (0, 1, 2, 3)),
        (f"1g.{quarter}gb+me", 1, (0, 1, 2, 3)),
        (f"2g.{2 * quarter}gb", 2, (0, 2)),
        (f"2g.{2 * quarter}gb+me", 2, (0, 2)),
        (f"4g.{4 * quarter}gb", 4, (0,)),
    )


def _variants(name: str, suffixes: str, starts: tuple[int, ...]) -> dict[str, SliceProfile]:
    """A profile and its variants: `+gfx` adds graphics, `+me.all` takes all media engines, and `-me` takes none."""
    return _profiles(*((name + suffix, int(name[0]), starts) for suffix in ("", *suffixes.split())))


RTX_PRO_6000 = {
    **_variants("1g.24gb", "+me +gfx +me.all -me", (0, 1, 2, 3)),
    **_variants("2g.48gb", "+gfx +me.all -me", (0, 2)),
    **_variants("4g.96gb", "+gfx", (0,)),
}
RTX_PRO_5000 = {**_variants("1g.24gb", "+me +gfx +me.all -me", (0, 1)), **_variants("2g.48gb", "+gfx", (0,))}
RTX_PRO_4500 = {**_variants("1g.16gb", "+gfx +me.all -me", (0, 1)), **_variants("2g.32gb", "+gfx", (0,))}


def described(names: Sequence[str]) -> dict[str, SliceProfile]:
    """The profiles of a card that the catalog lacks, placed as on the known cards with as many compute slices.

    Raises ValueError, with a sentence for the user, if the names are not those of one card.
    """
    sizes = {}
    for name in names:
        if not (match := re.fullmatch(r"([1-7])g\.([1-9][0-9]{0,3})gb([+-][a-z.]{2,10})?", name)):
            raise ValueError(f"{name!r} is not the name of a MIG profile.")
        sizes[name] = int(match[1]), int(match[2])
    if not sizes:
        return {}
    whole, whole_gb = max(sizes.values())
    if whole not in (2, 4, 7):
        raise ValueError("The profile that takes the whole card is missing: its name starts with 2g, 4g or 7g.")
    places = 8 if whole == 7 else whole
    rows = []
    for name, (compute, gigabytes) in sizes.items():
        width = min((1, 2, 4, 8), key=lambda slices: abs(slices / places - gigabytes / whole_gb))
        if gigabytes > whole_gb or compute > width:
            raise ValueError(f"A card whose largest profile is {whole}g.{whole_gb}gb has no {name}.")
        rows.append((name, width, tuple(start for start in range(0, places, width) if start + compute <= whole)))
    return _profiles(*rows)


def media_engines_suffice(layout: Mapping[str, int]) -> bool:
    """Whether one GPU has the media engines for `layout`. A `+me` slice takes its only optical flow engine."""
    if any(name.endswith("+me.all") for name in layout):
        return sum(count for name, count in layout.items() if not name.endswith("-me")) == 1
    return sum(count for name, count in layout.items() if name.endswith("+me")) <= 1


def layout_fits(profiles: Mapping[str, SliceProfile], layout: Mapping[str, int]) -> bool:
    """Whether all the slices of `layout`, a count for each profile name, fit on one GPU together."""
    compute_slices = max(profile.compute_slices for profile in profiles.values())
    if sum(profiles[name].compute_slices * count for name, count in layout.items()) > compute_slices:
        return False
    if not media_engines_suffice(layout):
        return False
    wanted = [profiles[name] for name, count in layout.items() for _ in range(count)]
    return _can_place(sorted(wanted, key=lambda profile: -profile.memory_slices), frozenset())


def _can_place(wanted: list[SliceProfile], taken: frozenset[int]) -> bool:
    if not wanted:
        return True
    places = (frozenset(range(start, start + wanted[0].memory_slices)) for start in wanted[0].starts)
    return any(_can_place(wanted[1:], taken | place) for place in places if not taken & place)
