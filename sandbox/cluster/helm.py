"""Reads and writes Helm's release Secrets. The sandbox's provider and the official one both record releases in them."""

import gzip
import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import timestamp

SECRET_TYPE = "helm.sh/release.v1"


@dataclass(frozen=True)
class Release:
    """One revision of a Helm release, with the values that it was given."""

    name: str
    namespace: str
    chart: str
    version: str
    values: Json
    revision: int = 1


def to_secret(release: Release) -> Json:
    """The Secret in which Helm would store the release."""
    record = {
        "name": release.name,
        "namespace": release.namespace,
        "version": release.revision,
        "info": {"status": "deployed", "last_deployed": timestamp()},
        "chart": {"metadata": {"name": release.chart, "version": release.version}},
        "config": release.values,
    }
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": SECRET_TYPE,
        "metadata": {
            "name": f"sh.helm.release.v1.{release.name}.v{release.revision}",
            "namespace": release.namespace,
            "labels": {"owner": "helm", "name": release.name, "status": "deployed", "version": str(release.revision)},
        },
        # Helm encodes once, and a Secret's data is encoded again.
        "data": {"release": b64encode(b64encode(gzip.compress(json.dumps(record).encode()))).decode()},
    }


def from_secret(secret: Json) -> Release:
    """The release that one of Helm's Secrets holds."""
    record = json.loads(gzip.decompress(b64decode(b64decode(secret["data"]["release"]))))
    chart = record["chart"]["metadata"]
    values = record.get("config") or {}
    return Release(record["name"], record["namespace"], chart["name"], chart["version"], values, record["version"])


def newest(releases: Iterable[Release]) -> list[Release]:
    """The last revision of each release."""
    ordered = sorted(releases, key=lambda release: release.revision)
    return list({(release.namespace, release.name): release for release in ordered}.values())
