"""A node's GPUs as a pool's `hardware` and `sharing` give them, from its labels and from what it advertises."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.amounts import amount
from gpuyard.operations.adopt.nvidia.cards import Card, card_of, count_of, number, shows_a_card, single_profile
from gpuyard.operations.adopt.reading import labels_of

_WHOLE = "nvidia.com/gpu"
_SLICE = "nvidia.com/mig-"
_SHARED = ".shared"
_RESOURCE = re.compile(r"nvidia\.com/(gpu|mig-.+?)(\.shared)?")


class Gpus(NamedTuple):
    """The GPUs of one node."""

    card: str | dict[str, Any]
    cards: int
    sharing: dict[str, Any]


class Inexpressible(Exception):
    """No pool can describe a node. The arguments are why, and what to do."""


NOT_OFFERED = (
    "They have GPUs, but no device plugin offers any: the driver may be missing, or DRA may hand them out.",
    "Run this command again once they do, or write a pool for them.",
)
_UNEVEN = (
    "Their GPUs are not all of one model and divided alike, and a pool's are.",
    "Give all the GPUs of a node one MIG layout and one number of shares.",
)


def is_gpu(resource: str) -> bool:
    """Whether a resource is a GPU, a slice or a share."""
    return bool(_RESOURCE.fullmatch(resource))


def advertised(node: Json) -> dict[str, int]:
    """The GPUs, slices and shares that the node's device plugin offers, counting those that are faulty."""
    status = node["status"]
    offered = {key: int(amount(value)) for key, value in status.get("capacity", {}).items() if is_gpu(key)}
    # After a change of layout, the old resources stay in `capacity` for some minutes.
    usable = {key: count for key, count in offered.items() if amount(status.get("allocatable", {}).get(key, 0))}
    return {key: count for key, count in (usable or offered).items() if count}


def gpus_of(node: Json) -> Gpus | None:
    """The node's GPUs, or None if it has none. Raises `Inexpressible` if no pool could describe them."""
    labels, offered = labels_of(node), advertised(node)
    if not offered and not shows_a_card(labels):
        return None
    if labels.get("nvidia.com/gpu.workload.config", "").startswith("vm-"):
        raise Inexpressible("Their GPUs are passed to virtual machines.", "")
    if not (card := card_of(labels)):
        raise Inexpressible(
            "They have GPUs, but no label names a card that the catalog has, or gives another card's memory.",
            "Run GPU Feature Discovery, or write a pool for them with the name that `nvidia-smi -L` prints.",
        )
    # A node whose driver restarts offers nothing for a while. It stays with its peers only if that is all.
    is_apart = labels.get(f"{_WHOLE}.deploy.device-plugin") == "false" or any(key.startswith(_SLICE) for key in labels)
    if not offered and is_apart:
        raise Inexpressible(*NOT_OFFERED)
    if slices := {key: count for key, count in offered.items() if key.startswith(_SLICE)}:
        if len(slices) < len(offered):
            raise Inexpressible(*_UNEVEN)
        return _mixed(card, slices, labels)
    if len(offered) > 1:
        raise Inexpressible(*_UNEVEN)
    return _uniform(card, offered, labels)


def _uniform(card: Card, offered: Mapping[str, int], labels: Mapping[str, str]) -> Gpus:
    """The GPUs of a node that offers one resource, named like a whole GPU, or for the moment none."""
    resource, total = next(iter(offered.items()), (_WHOLE, 0))
    count, (way, replicas) = count_of(labels), _shares(labels, _WHOLE)
    profile, per_gpu = single_profile(labels), 1
    if profile:
        profile = _profile(card, profile)
        assert card.model
        # No label counts the cards then, so each is taken to be full.
        per_gpu = total // (count * replicas) if count and total else len(card.model.mig[profile].starts)
    elif count and total > count * replicas and f"{_WHOLE}.replicas" not in labels:
        replicas = total // count
    elif count and total == count:
        replicas = 1
    count = count or total // (replicas * max(per_gpu, 1))
    if not count or not per_gpu or total > count * replicas * per_gpu or total % (replicas * per_gpu):
        raise Inexpressible(*(_UNEVEN if total else NOT_OFFERED))
    sharing: dict[str, Any] = ({"mig": {profile: per_gpu}} if profile else {}) | (
        {way: replicas} if replicas > 1 else {}
    )
    if sharing:
        sharing |= {"existing": True} | ({"resource": resource} if profile or resource == _WHOLE else {})
    return Gpus(card.written, count, sharing)


def _mixed(card: Card, slices: Mapping[str, int], labels: Mapping[str, str]) -> Gpus:
    """The GPUs of a node that offers each MIG profile under a name of its own."""
    if not (count := count_of(labels)):
        raise Inexpressible("They offer MIG slices, but no label says on how many GPUs.", "Run GPU Feature Discovery.")
    shares = {_shares(labels, resource.removesuffix(_SHARED)) for resource in slices}
    way, replicas = min(shares)
    if len(shares) > 1 or any(total % (count * replicas) for total in slices.values()):
        raise Inexpressible(*_UNEVEN)
    layout = {
        _profile(card, resource.removeprefix(_SLICE).removesuffix(_SHARED)): total // (count * replicas)
        for resource, total in sorted(slices.items())
    }
    sharing = {"mig": layout, **({way: replicas} if replicas > 1 else {}), "existing": True}
    if any(resource.endswith(_SHARED) != (replicas > 1) for resource in slices):
        if len(slices) > 1:
            message = "They share slices of several sizes under the names of unshared slices."
            raise Inexpressible(message, "Set `renameByDefault: true` in the device plugin's configuration.")
        sharing["resource"] = min(slices)
    return Gpus(card.written, count, sharing)


def _shares(labels: Mapping[str, str], resource: str) -> tuple[str, int]:
    """The key of `sharing` for how a resource is shared, and the number of shares."""
    replicas = number(labels, "cloud.google.com/gke-max-shared-clients-per-gpu") or number(
        labels, f"{resource}.replicas"
    )
    strategies = (labels.get("cloud.google.com/gke-gpu-sharing-strategy"), labels.get(f"{resource}.sharing-strategy"))
    return "mps" if "mps" in strategies else "timeSlicing", replicas or 1


def _profile(card: Card, advertised_name: str) -> str:
    """The catalog's name of a profile. Labels and resources cannot have the `+` of `1g.10gb+me`."""
    for name in card.model.mig if card.model else ():
        if advertised_name in (name.replace("+", "."), name.replace("+", "")):
            return name
    raise Inexpressible(
        f"The catalog has no MIG profile {advertised_name} for their card.",
        "Write a pool for them, and list the card's profiles in `hardware.gpu.mig`.",
    )
