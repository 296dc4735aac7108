"""Finds the volumes that teams share, and writes them as stores."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from gpuyard.components.dynamic.volume_source import SOURCES
from gpuyard.kube.client import Json
from gpuyard.operations.adopt.notes import Notes, free_name
from gpuyard.operations.adopt.reading import Snapshot, full_name, name_of

_SHAREABLE = {"ReadWriteMany", "ReadOnlyMany"}


class _Use(NamedTuple):
    """A team's bound claim on a volume that many nodes can mount."""

    claim: Json
    volume: Json

    @property
    def writes(self) -> bool:
        spec = self.volume["spec"]
        locked = "ro" in spec.get("mountOptions", ()) or any(spec.get(each, {}).get("readOnly") for each in SOURCES)
        return not locked and all("ReadWriteMany" in each["spec"]["accessModes"] for each in self)


def shared_stores(snapshot: Snapshot, teams: Collection[str], notes: Notes) -> tuple[Json, dict[str, dict[str, str]]]:
    """The `storage` section, and each team's `volumes`. A team gets only the data and the access that it has today."""
    claims = snapshot.by_namespace("persistentvolumeclaims")
    stores: Json = {}
    volumes: dict[str, dict[str, str]] = {team: {} for team in teams}
    for uses in _by_data(snapshot, teams, notes):
        users = {use.claim["metadata"]["namespace"] for use in uses}
        first = min(uses, key=lambda use: (not use.writes, full_name(use.claim)))
        if len(users) == 1 and first.volume["spec"].get("persistentVolumeReclaimPolicy") == "Delete":
            message = "Each of these claims is one team's own, and its data goes with it, so it is no shared store."
            fix = "It works as before. To share one, add a store with `kind: volume` and `claim`."
            notes.gap("storage", (full_name(use.claim) for use in uses), message, fix)
            continue
        # Each team gets a new claim with the store's name.
        taken = {"secure", *stores, *(name_of(claim) for team in users for claim in claims[team])}
        name = free_name(f"shared-{name_of(first.claim)}", taken, "shared")
        stores[name] = {"kind": "volume", "persistentVolume": name_of(first.volume)}
        notes.comment(("storage", name), f"The data of the claim {full_name(first.claim)}, which stays as it is.")
        for use in sorted(uses, key=lambda use: use.writes):
            volumes[use.claim["metadata"]["namespace"]][name] = "write" if use.writes else "read"
    return stores, volumes


def _by_data(snapshot: Snapshot, teams: Collection[str], notes: Notes) -> list[list[_Use]]:
    """Teams' claims, grouped where their volumes reach the same data with the same credentials and options."""
    volumes = {name_of(each): each for each in snapshot["persistentvolumes"]}
    found = defaultdict(list)
    for claim in snapshot["persistentvolumeclaims"]:
        volume = volumes.get(claim["spec"].get("volumeName", ""))
        if not volume or claim["metadata"]["namespace"] not in teams or claim.get("status", {}).get("phase") != "Bound":
            continue
        spec = volume["spec"]
        if not _SHAREABLE & set(spec["accessModes"]):
            continue
        if spec.get("volumeMode") == "Block" or not spec.keys() & SOURCES:
            notes.gap("storage", [full_name(claim)], "Only a CSI, NFS or hostPath file system can be a shared store.")
            continue
        source = {
            kind: {key: value for key, value in spec[kind].items() if key != "readOnly"}
            for kind in SOURCES
            if kind in spec
        }
        options = sorted(set(spec.get("mountOptions", ())) - {"ro", "rw"})
        found[json.dumps([source, options, spec.get("nodeAffinity")], sort_keys=True)].append(_Use(claim, volume))
    return list(found.values())
