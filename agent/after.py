"""A job that waits for other jobs: what its annotations hold, and when it may start or never can."""

import json
from collections.abc import Sequence
from typing import Literal

from gpuyard.agent.job_kinds import Outcome
from gpuyard.kube.client import Json
from gpuyard.spec.names import AFTER_ANNOTATION
from gpuyard.validation.records import Record

GATED_BY = "kueue.x-k8s.io/admission-gated-by"
"""Kueue keeps a job out of its queue while this annotation names a gate. Gates are separated by commas."""
GATE = AFTER_ANNOTATION

Ending = Outcome | Literal["deleted"]

_VERBS = {"success": "succeed", "failure": "fail", "end": "end"}
_ACCEPTED = {"success": {"succeeded"}, "failure": {"failed", "stopped"}}
_PAST = {"succeeded": "succeeded", "failed": "failed", "stopped": "was stopped", "deleted": "was cancelled or deleted"}


class Dependency(Record):
    """One job that must end first."""

    job: str
    on: Literal["success", "failure", "end"] = "success"
    uid: str | None = None
    """Tells the job from a later one of the same name."""
    met: bool = False
    """Recorded because a job that has ended may be deleted before the others end."""

    def accepts(self, ending: Ending) -> bool:
        return self.on == "end" or ending in _ACCEPTED[self.on]

    def unmet(self, ending: Ending) -> str:
        """Why an ending that is not accepted keeps the waiting job from ever starting."""
        return f"It waits for {self.job} to {_VERBS[self.on]}, but {self.job} {_PAST[ending]}."


class _Listed(Record):
    after: list[Dependency]


def dependencies_of(job: Json) -> list[Dependency]:
    """What the job waits for. Raises ValueError if its annotation is not a list of dependencies."""
    listed = json.loads(job["metadata"].get("annotations", {}).get(AFTER_ANNOTATION, "[]"))
    return _Listed.from_json(json.dumps({"after": listed})).after


def annotation(dependencies: Sequence[Dependency]) -> str:
    """The value of the annotation that `dependencies_of` reads."""
    return json.dumps([{key: value for key, value in each.to_data().items() if value} for each in dependencies])


def waiting(dependencies: Sequence[Dependency]) -> str:
    """A sentence that names the dependencies that are not met yet."""
    *others, last = (f"for {each.job} to {_VERBS[each.on]}" for each in dependencies if not each.met)
    return f"It waits {', '.join(others)}{' and ' if others else ''}{last}."


def gates(job: Json) -> list[str]:
    """The gates that keep the job out of its queue."""
    return [
        gate for each in job["metadata"].get("annotations", {}).get(GATED_BY, "").split(",") if (gate := each.strip())
    ]
