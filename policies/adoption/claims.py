"""Finds the ResourceQuotas of an adopted namespace's owners that leave no room for the claims on the team's stores."""

from collections.abc import Iterator
from decimal import Decimal

from kubernetes.utils import parse_quantity

from gpuyard.policies.adoption.footprint import Footprint
from gpuyard.policies.adoption.live import LiveCluster, listed
from gpuyard.spec.findings import Finding


def refused_claims(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The quotas that would refuse a new claim, and so stop the update halfway."""
    for name, team in footprint.teams.items():
        if not team or not team.claims:
            continue
        claims = live.api.items(f"/api/v1/namespaces/{name}/persistentvolumeclaims")
        present = {each["metadata"]["name"]: each["spec"]["resources"]["requests"]["storage"] for each in claims}
        if not (new := team.claims.keys() - present.keys()):
            continue
        sizes = [parse_quantity(size) for size in (present | team.claims).values()]
        needed = {
            "requests.storage": sum(sizes, Decimal()),
            **dict.fromkeys(("persistentvolumeclaims", "count/persistentvolumeclaims"), Decimal(len(sizes))),
        }
        for quota in live.api.items(f"/api/v1/namespaces/{name}/resourcequotas"):
            hard = {} if quota["metadata"]["name"] == "gpuyard" else quota.get("spec", {}).get("hard", {})
            over = (key for key in needed if key in hard and needed[key] > parse_quantity(hard[key]))
            if limits := listed(f"{key} (limit {hard[key]})" for key in over):
                wanted = listed(f"{store} ({team.claims[store]})" for store in new)
                message = f"The ResourceQuota {quota['metadata']['name']} would refuse the claims {wanted}: {limits}."
                fix = "Raise it by that much, or take those stores out of the team's `volumes`."
                yield Finding("adoption-admission", "error", f"teams.{name}.volumes", message, fix)
