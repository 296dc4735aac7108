"""Tracks the current run of a job that the stack file declares, so that only an edit of the job starts another.

A job's manifest also changes with gpuyard's version, and a program cannot see the state to tell the two apart. A
provider's `check` can, and what it returns is known in a preview already.
"""

from typing import TypedDict

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.components.dynamic.provider import Provider, checked


class JobRunInputs(TypedDict):
    declared: str
    rendered: str
    mark: str
    runtime: str


class JobRunProvider(Provider[JobRunInputs]):
    """Keeps the last `mark` and `runtime` unless the job was edited."""

    id_key = "declared"

    def on_check(self, old: JobRunInputs | None, new: JobRunInputs) -> CheckResult:
        if not old:
            # The first run has no mark, so a job that exists already stays as it is.
            return checked({**new, "mark": ""})
        edited = old["declared"] != new["declared"] and old["rendered"] != new["rendered"]
        return checked(new if edited else {**new, "mark": old["mark"], "runtime": old["runtime"]})

    def has_changes(self, old: JobRunInputs, new: JobRunInputs) -> None:
        return None


class JobRun(Resource, module="gpuyard", name="JobRun"):
    """The current run of a job. A new one begins when both digests change in one update.

    `declared` is the digest of the job in the stack file, and `rendered` is the digest of its manifest.
    """

    mark: pulumi.Output[str]
    """A value that changes with each new run. It is empty for the first."""
    runtime: pulumi.Output[str]
    """The `runtime` argument as it was when the current run began."""

    def __init__(self, name: str, declared: str, rendered: str, runtime: str, opts: pulumi.ResourceOptions) -> None:
        props = {"declared": declared, "rendered": rendered, "mark": rendered, "runtime": runtime}
        super().__init__(JobRunProvider(), name, props, opts)
