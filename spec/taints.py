"""Validates nodes' taints and labels, and derives tolerations from taints."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, model_validator

from gpuyard.spec.base import Model, refuse, spelled

EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_WORD = r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
_DOMAIN = r"[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*"
_WORD_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"


def _key(key: str) -> str:
    if not re.fullmatch(rf"((?=[^/]{{1,253}}/){_DOMAIN}/)?{_WORD}", key):
        refuse(
            "label", f"Kubernetes does not accept {key!r} as a key.", f"Use {_WORD_RULE}, after an optional domain/."
        )
    return key


def _value(value: str) -> str:
    if value and not re.fullmatch(_WORD, value):
        refuse("label", f"Kubernetes does not accept {value!r} as a value.", f"Use {_WORD_RULE}.")
    return value


LabelKey = Annotated[str, AfterValidator(_key)]
LabelValue = Annotated[str, AfterValidator(_value)]


class Taint(Model):
    """A node taint, written as kubectl takes it: `key=value:Effect`, or `key:Effect`."""

    key: LabelKey
    value: LabelValue = ""
    effect: Annotated[str, AfterValidator(lambda effect: spelled(effect, EFFECTS, "taint", "taint effect"))]

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        pair, colon, effect = value.strip().rpartition(":")
        if not colon:
            refuse("taint", f"The taint {value!r} has no effect.", "Write it as key=value:NoSchedule.")
        key, _, text = pair.partition("=")
        return {"key": key, "value": text, "effect": effect}

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


TaintText = Annotated[Taint, BeforeValidator(lambda value: value, json_schema_input_type=str | Taint)]


def tolerations(taints: Iterable[Taint]) -> list[dict[str, str]]:
    """The tolerations that a pod needs for `taints`, sorted so that the taints' order does not matter."""
    pairs = sorted({(taint.key, taint.effect) for taint in taints})
    return [{"key": key, "operator": "Exists", "effect": effect} for key, effect in pairs]


def tolerates(toleration: dict[str, Any], taint: Taint) -> bool:
    """Whether a toleration matches a taint."""
    exists = toleration.get("operator") == "Exists"
    key = toleration.get("key") == taint.key or (exists and not toleration.get("key"))
    value = exists or (toleration.get("value") or "") == taint.value
    return key and value and (toleration.get("effect") or taint.effect) == taint.effect
