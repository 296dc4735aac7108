"""The steps and messages of one run of `pulumi`, gathered from the engine's event log."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from gpuyard.sandbox.engine_values import urn_name

COLOUR = re.compile(r"\x1b\[[0-9;]*m|<\{%.*?%\}>")


@dataclass
class Step:
    """One operation of the engine on one resource, such as `create` or `replace`."""

    op: str
    urn: str
    type: str
    diffs: list[str]
    """The properties that changed."""
    component: bool
    """Whether the resource is a component, which has no provider."""
    done: bool = False

    @property
    def name(self) -> str:
        """The resource's name, which is the last part of its URN."""
        return urn_name(self.urn)


@dataclass
class Message:
    """A diagnostic or a policy violation. `urn` is empty if it concerns no single resource."""

    severity: str
    urn: str
    text: str


@dataclass
class Update:
    """One run of `pulumi`, so far or as it ended."""

    steps: list[Step] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    output: str = ""
    ok: bool = False

    @property
    def changes(self) -> list[Step]:
        """The steps that create, update, replace or delete something."""
        return [step for step in self.steps if step.op not in ("same", "read", "refresh")]

    @property
    def counts(self) -> Counter[str]:
        """The number of changes, by operation."""
        return Counter(step.op for step in self.changes)

    @property
    def errors(self) -> list[Message]:
        return [message for message in self.messages if message.severity == "error"]

    def record(self, event: dict[str, Any]) -> None:
        """Adds one event of the engine's log."""
        match event:
            case {"resourcePreEvent": {"metadata": step}}:
                component = not (step.get("new") or step["old"]).get("custom")
                self.steps.append(Step(step["op"], step["urn"], step["type"], step.get("diffs") or [], component))
            case {"resOutputsEvent": {"metadata": result}} | {"resOpFailedEvent": {"metadata": result}}:
                for step in self.steps:
                    if step.urn == result["urn"] and not step.done:
                        # A refresh reports what it found only in this event.
                        step.op, step.diffs, step.done = result["op"], result.get("diffs") or step.diffs, True
                        break
            case {"diagnosticEvent": {"severity": severity, "message": text} as diagnostic} if severity != "debug":
                self._add_message(severity, diagnostic.get("urn", ""), text)
            case {"policyEvent": {"policyName": name, "message": text, "enforcementLevel": level} as violation}:
                severity = "error" if level == "mandatory" else "warning"
                self._add_message(severity, violation.get("resourceUrn", ""), f"policy {name}: {text}")

    def _add_message(self, severity: str, urn: str, text: str) -> None:
        self.messages.append(Message(severity, urn, COLOUR.sub("", text).rstrip()))
