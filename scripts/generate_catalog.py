"""Print the catalog of instance types, from the answers of EC2's DescribeInstanceTypes that moto ships.

python scripts/generate_catalog.py > spec/catalog/instances.csv
"""

import csv
import re
import sys
from typing import Any

from moto.ec2.models.instance_types import INSTANCE_TYPES

# EC2's name of a GPU, and its memory in GiB where the name is not enough.
MODELS = {
    "T4": "T4",
    "T4g": "T4G",
    "V100 32": "V100-SXM-32GB",
    "A10G": "A10G",
    "A100 40": "A100-SXM-40GB",
    "A100 80": "A100-SXM-80GB",
    "L4": "L4",
    "L40S": "L40S",
    "H100": "H100-SXM-80GB",
    "H200": "H200-SXM-141GB",
    "B200": "B200",
    "B300": "B300",
    "RTX PRO 4500": "RTX-PRO-4500",
    "RTX PRO Server 6000": "RTX-PRO-6000",
}


def accelerator(described: dict[str, Any]) -> dict[str, Any]:
    """The catalog's columns on GPUs and other accelerators, from EC2's description of an instance type."""
    none = {"gpu": "", "gpus": 0, "unsupported_accelerator": ""}
    if "GpuInfo" in described:
        gpu = described["GpuInfo"]["Gpus"][0]
        model = MODELS.get(gpu["Name"]) or MODELS.get(f"{gpu['Name']} {gpu['MemoryInfo']['SizeInMiB'] // 1024}")
        if model and gpu["Count"]:
            return none | {"gpu": model, "gpus": gpu["Count"]}
        return none | {"unsupported_accelerator": gpu["Name"] if gpu["Count"] else f"fractional {gpu['Name']}"}
    if "NeuronInfo" in described:
        return none | {"unsupported_accelerator": described["NeuronInfo"]["NeuronDevices"][0]["Name"]}
    if "InferenceAcceleratorInfo" in described:
        return none | {"unsupported_accelerator": described["InferenceAcceleratorInfo"]["Accelerators"][0]["Name"]}
    if described["InstanceType"].startswith("trn"):  # EC2 does not describe the accelerators of every one of these.
        return none | {"unsupported_accelerator": "Trainium"}
    return none


def gbps(network: dict[str, Any]) -> float:
    """The instance's network bandwidth in Gbit/s, or the sum of its network cards' baselines if it only bursts.

    EC2's figure for the whole instance comes first, because the network cards' figures do not add up to it.
    """
    if stated := re.fullmatch(r"(?:(\d+)x )?([\d.]+) Gigabit", network["NetworkPerformance"]):
        return int(stated[1] or 1) * float(stated[2])
    return float(sum(card.get("BaselineBandwidthInGbps", 0) for card in network["NetworkCards"]))


def row(described: dict[str, Any]) -> dict[str, Any]:
    network = described["NetworkInfo"]
    cards = network["NetworkCards"]
    efa_cards = [card for card in cards if {"efa", "efa-only"} & set(card.get("InterfaceTypes", ()))]
    efa_cards = efa_cards[: network.get("EfaInfo", {}).get("MaximumEfaInterfaces", 0)]
    storage = described.get("InstanceStorageInfo", {})
    disks = storage["Disks"] if storage.get("NvmeSupport") == "required" else []
    return {
        "instance_type": described["InstanceType"],
        "architecture": described["ProcessorInfo"]["SupportedArchitectures"][-1],
        "vcpus": described["VCpuInfo"]["DefaultVCpus"],
        "memory_mib": described["MemoryInfo"]["SizeInMiB"],
        **accelerator(described),
        "efa_cards": " ".join(str(card["NetworkCardIndex"]) for card in efa_cards),
        "network_gbps": f"{gbps(network):g}",
        "interfaces": cards[network["DefaultNetworkCardIndex"]]["MaximumNetworkInterfaces"],
        "addresses_per_interface": network["Ipv4AddressesPerInterface"],
        "nvme_disks": sum(disk["Count"] for disk in disks),
        "nvme_gb": sum(disk["Count"] * disk["SizeInGB"] for disk in disks),
        "usage_classes": " ".join(described["SupportedUsageClasses"]),
    }


def main() -> None:
    rows = [row(described) for name, described in sorted(INSTANCE_TYPES.items()) if not name.startswith("mac")]
    writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


if __name__ == "__main__":
    main()
