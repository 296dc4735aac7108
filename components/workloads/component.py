"""A workload as Pulumi resources, in the platform's stack or in a team's own."""

from collections.abc import Mapping
from typing import Any

import pulumi

from gpuyard.components.base import Component
from gpuyard.components.cluster.tenancy.kept import kept
from gpuyard.components.kubernetes import Manifest, declare
from gpuyard.components.workloads.declared_job import RUNS_ONCE, RUNTIME, declaration, declare_job
from gpuyard.components.workloads.manifests import manifests
from gpuyard.components.workloads.serving import SHAPE, url
from gpuyard.policies.workloads import judge_workload
from gpuyard.spec.findings import Refused, errors, suggest
from gpuyard.spec.workloads import JobSpec, NotebookSpec, ServerSpec
from gpuyard.spec.workloads.placement import Placed
from gpuyard.spec.workloads.team_info import OUTPUT, TeamInfo

_SERVES = ("Deployment", "InferenceService", "LeaderWorkerSet")


async def team_of_stack(platform: pulumi.StackReference, team: str) -> TeamInfo:
    """A team's facts, from the platform stack's outputs. Await it in a program that `pulumi.run` starts."""
    details = await platform.get_output_details(OUTPUT)
    teams = details.secret_value if details.value is None else details.value
    if not isinstance(teams, dict):
        raise pulumi.RunError(f"The platform's stack has no output `{OUTPUT}`. Run `pulumi up` on it first.")
    if team not in teams:
        raise pulumi.RunError(f"The platform's stack has no team {team!r}. {suggest(team, teams)}")
    return TeamInfo.model_validate(teams[team])


class Workload(Component):
    """Refuses what cannot run, and declares the rest. `name` also names the objects, unless `called` does.

    An update does not wait for it to run, since it may wait in its queue for hours.
    """

    def __init__(
        self,
        name: str,
        spec: JobSpec | ServerSpec | NotebookSpec,
        team: TeamInfo,
        opts: pulumi.ResourceOptions | None = None,
        *,
        called: str | None = None,
        judged: bool = False,
        surroundings: Mapping[str, Any] | None = None,
    ) -> None:
        """`judged` says that the rules have seen it already, as part of a stack file.

        `surroundings` is what that file says elsewhere about the workload's pods. An edit of it, too, restarts a job.
        """
        self.placed = placed = Placed(called or name, spec, team)
        findings = [] if judged else judge_workload(placed)
        if errors(findings):
            raise pulumi.RunError(str(Refused(findings)))
        for finding in findings:
            pulumi.log.warn(finding.text())
        noun = {"job": "TrainingJob", "server": "ModelServer", "notebook": "Notebook"}[spec.kind]
        super().__init__(f"workloads:{noun}", name, opts)
        *needed, last = map(_not_awaited, manifests(placed))
        needed = [kept(body) if judged and body["kind"] == "ConfigMap" else body for body in needed]
        runtime = next((body for body in needed if body["kind"] == RUNTIME), None)
        self.resources = [self._declare(body) for body in needed if body is not runtime]
        if last["kind"] in RUNS_ONCE:
            self.resources += declare_job(self, last, runtime, declaration(placed, surroundings or {}), self.resources)
        else:
            self.resources.append(self._declare(last, *self.resources))
        address = {"url": url(placed)} if isinstance(spec, ServerSpec) else {}
        self.register_outputs({"namespace": team.name, "name": placed.name, **address})

    def _declare(self, body: Manifest, *after: pulumi.Resource) -> pulumi.CustomResource:
        options: dict[str, Any] = {}
        if body["kind"] in _SERVES:
            # Kueue refuses another queue or shape for what is running.
            fixed = ["metadata.labels", f'metadata.annotations["{SHAPE}"]']
            options = {"replace_on_changes": fixed, "delete_before_replace": True}
        name = self.component_name + body["metadata"]["name"].removeprefix(self.placed.name)
        return declare(name, body, self.child(*after, **options))


def _not_awaited(body: Manifest) -> Manifest:
    metadata, notes = body["metadata"], {"pulumi.com/skipAwait": "true"}
    if body["kind"] in ("Job", "Deployment"):
        # The provider then waits for no deletion either, and a successor needs the name at once.
        notes["pulumi.com/deletionPropagationPolicy"] = "background"
    return body | {"metadata": metadata | {"annotations": metadata.get("annotations", {}) | notes}}


class TrainingJob(Workload):
    def __init__(self, name: str, spec: JobSpec, team: TeamInfo, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__(name, spec, team, opts)


class ModelServer(Workload):
    def __init__(self, name: str, spec: ServerSpec, team: TeamInfo, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__(name, spec, team, opts)
        self.url = url(self.placed)


class Notebook(Workload):
    def __init__(
        self, name: str, spec: NotebookSpec, team: TeamInfo, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__(name, spec, team, opts)
