"""Refuses to remove or rename a protected team before the update has touched it.

The engine refuses only when it comes to delete the namespace. In an update without a preview, it would by then have
forgotten the namespace's contents, and made a renamed team's protected namespace. Both would fail every later update.
"""

from collections.abc import Mapping
from typing import NotRequired

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.kube_api import by_name, try_query
from gpuyard.components.dynamic.provider import KubeInputs, Outputs, Provider, checked
from gpuyard.components.dynamic.rename_gate import protected_only_in
from gpuyard.kube.client import Json


class TeamGateInputs(KubeInputs):
    teams: dict[str, bool]
    removed: NotRequired[list[str]]
    """Added by `check`: the protected teams that the update drops, and whose namespaces exist."""


class TeamGateProvider(Provider[TeamGateInputs]):
    """Finds the removed teams in `check`, which alone sees the last inputs, and refuses in `update`.

    A preview is thus left to the engine, which names every protected resource that would be deleted.
    """

    fixed_id = "teams"

    def on_check(self, old: TeamGateInputs | None, new: TeamGateInputs) -> CheckResult:
        if not (removed := protected_only_in(old.get("teams", {}) if old else {}, new["teams"])):
            return checked(new)
        live: dict[str, Json] = try_query(new, lambda api: by_name(api.items("/api/v1/namespaces")), {})
        return checked({**new, "removed": [team for team in removed if team in live]})

    def has_changes(self, old: TeamGateInputs, new: TeamGateInputs) -> bool:
        return bool(new.get("removed"))

    def on_create(self, new: TeamGateInputs) -> Outputs:
        return {}

    def on_update(self, old: TeamGateInputs | None, new: TeamGateInputs) -> Outputs:
        raise ValueError(
            f"This update deletes the protected namespace of {', '.join(new['removed'])}. "
            "Undo the edit, or first set `protect: false` on that team and run `pulumi up`."
        )


class TeamGate(Resource, module="gpuyard", name="TeamGate"):
    """The check that teams' namespaces depend on. `teams` says whether each team is protected, by name."""

    def __init__(self, name: str, teams: Mapping[str, bool], access: KubeAccess, opts: pulumi.ResourceOptions) -> None:
        props = {"teams": teams, **access.inputs}
        super().__init__(TeamGateProvider(), name, props, opts)
