"""Which card a node has, from GPU Feature Discovery's labels or else from its cloud's."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from gpuyard.spec.catalog import GpuModel, gpu_named, instance_type, instance_type_names

PRODUCT = "nvidia.com/gpu.product"
GKE_CARD = "cloud.google.com/gke-accelerator"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"

# AKS's nodes say only `accelerator: nvidia`, so the card comes from the machine's size.
_AZURE_SIZES = {
    r"nc\d+r?s_v3": "V100-PCIe-16GB",
    r"nc\d+as_t4_v3": "T4",
    r"nv(36|72)adm?s_a10_v5": "A10",
    r"nc\d+ads_a100_v4": "A100-PCIe-80GB",
    r"nd96asr_(a100_)?v4": "A100-SXM-40GB",
    r"nd96amsr_a100_v4": "A100-SXM-80GB",
    r"ncc?\d+adi?s_h100_v5": "H100-NVL",
    r"nd96isr_h100_v5": "H100-SXM-80GB",
    r"nd96isr_h200_v5": "H200-SXM-141GB",
}
# Karpenter's and EKS Auto Mode's labels, for an instance type that is newer than the catalog.
_EC2_LABELS = ("karpenter.k8s.aws/instance-gpu", "eks.amazonaws.com/instance-gpu")


class Card(NamedTuple):
    """A node's kind of GPU."""

    written: str | dict[str, Any]
    """The value of `hardware.gpu`."""
    model: GpuModel | None
    """None if the catalog lacks it."""


def number(labels: Mapping[str, str], key: str) -> int:
    """A label's value as a count, or 0 if it is none."""
    return int(labels[key]) if re.fullmatch(r"[0-9]{1,9}", labels.get(key, "")) else 0


def single_profile(labels: Mapping[str, str]) -> str | None:
    """The MIG profile of a node that offers its slices as if they were whole GPUs."""
    found = re.search(r"-MIG-(.+?)(-SHARED)?$", labels.get(PRODUCT, ""))
    return found[1] if found else labels.get("cloud.google.com/gke-gpu-partition-size")


def shows_a_card(labels: Mapping[str, str]) -> bool:
    """Whether any label says that the node has one of NVIDIA's GPUs."""
    present = ("nvidia.com/gpu.present", "feature.node.kubernetes.io/pci-10de.present")
    return any(labels.get(key) == "true" for key in present) or bool(_names(labels))


def card_of(labels: Mapping[str, str]) -> Card | None:
    """The node's card, or None if its labels neither name one of the catalog's nor describe another."""
    # With the strategy `single`, the labels describe a slice.
    mib = 0 if "-MIG-" in labels.get(PRODUCT, "") else number(labels, "nvidia.com/gpu.memory")
    for name in _names(labels):
        if model := gpu_named(name, mib or None):
            return Card(model.name, model)
        if memory := mib or next((each for key in _EC2_LABELS if (each := number(labels, f"{key}-memory"))), 0):
            return Card(_described(name, memory, labels), gpu_named(name))
    return None


def count_of(labels: Mapping[str, str]) -> int:
    """How many whole cards the node has, or 0 if no label says."""
    machine = labels.get(INSTANCE_TYPE, "")
    counts = (
        0 if "-MIG-" in labels.get(PRODUCT, "") else number(labels, "nvidia.com/gpu.count"),
        instance_type(machine).gpus if machine in instance_type_names() else 0,
        *(number(labels, key) for key in (f"{GKE_CARD}-count", *(f"{key}-count" for key in _EC2_LABELS))),
    )
    return next(filter(None, counts), 0)


def _names(labels: Mapping[str, str]) -> list[str]:
    """What the labels call the card, the most exact name first."""
    machine = labels.get(INSTANCE_TYPE, "")
    on_ec2 = instance_type(machine).gpu if machine in instance_type_names() else None
    names = (
        labels.get(PRODUCT),
        labels.get(GKE_CARD),
        on_ec2.name if on_ec2 else None,
        *(labels.get(f"{key}-name") for key in _EC2_LABELS if labels.get(f"{key}-manufacturer") == "nvidia"),
        *(card for size, card in _AZURE_SIZES.items() if re.fullmatch(f"standard_{size}", machine.lower())),
    )
    return list(filter(None, names))


def _described(name: str, mib: int, labels: Mapping[str, str]) -> dict[str, Any]:
    described: dict[str, Any] = {"name": name.removesuffix("-SHARED"), "memory": f"{mib}Mi"}
    if major := number(labels, "nvidia.com/gpu.compute.major"):
        described["computeCapability"] = float(f"{major}.{number(labels, 'nvidia.com/gpu.compute.minor')}")
    if labels.get("kubernetes.io/arch") == "arm64":
        described["cpuArchitecture"] = "arm64"
    return described
