"""Parses Helm's output as Helm's own Kubernetes client does.

That client uses Go's YAML parser, to which `y` is true and `1e3` a number, while dates, `12:30` and `=` are text.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig

_TRUE = "y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON"
_SCALARS = {
    "null": "~|null|Null|NULL|",
    "bool": f"{_TRUE}|n|N|no|No|NO|false|False|FALSE|off|Off|OFF",
    "int": r"[-+]?(0[xX](_*[\da-fA-F])+|0[oO]?(_*[0-7])+|0[bB](_*[01])+|0|[1-9][\d_]*)",
    "float": r"[-+]?(\.\d+|\d[\d_]*(\.[\d_]*)?)([eE][-+]?\d+)?",
    "merge": "<<",
}


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


def _integer(_: _Loader, node: yaml.ScalarNode) -> int:
    return int(re.sub(r"^([-+]?0)(?=\d)", r"\1o", node.value.replace("_", "")), 0)


def _float(_: _Loader, node: yaml.ScalarNode) -> float | str:
    """Parses a float, as an int if it is whole: Helm prints a million as 1e+06, and Go sends that as an integer."""
    number = float(node.value.replace("_", ""))
    if math.isinf(number):  # such as the commit 1234e567
        return str(node.value)
    return int(number) if number.is_integer() else number


for _tag, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$", re.ASCII), None)
_Loader.add_constructor("tag:yaml.org,2002:bool", lambda _, node: node.value in _TRUE.split("|"))
_Loader.add_constructor("tag:yaml.org,2002:int", _integer)
_Loader.add_constructor("tag:yaml.org,2002:float", _float)
for _tag in ("binary", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


# The search for the override at fault renders the same megabytes of CRDs many times.
@lru_cache(maxsize=3)
def parse(text: str) -> list[Json]:
    """The objects in `text`, with each List replaced by its items. Raises `yaml.YAMLError`."""
    return [body for document in yaml.load_all(text, _Loader) for body in _flattened(document)]


def _flattened(document: Any) -> Iterator[Json]:
    if document is None:
        return
    if not isinstance(document, dict):
        raise yaml.YAMLError("a document is not a Kubernetes object")
    if str(document.get("kind")).endswith("List") and "items" in document:
        for item in document["items"] or ():
            yield from _flattened(item)
    else:
        yield document


def hooks(body: Json) -> list[str]:
    """The events at which Helm creates the object. Empty if the object is no hook."""
    annotations = dig(body, "metadata.annotations")
    events = annotations.get("helm.sh/hook") if isinstance(annotations, dict) else None
    return [event.strip().lower() for event in str(events).split(",")] if events else []


def title(body: Json) -> str:
    """The object's name in messages, such as `Deployment kueue-controller-manager`, with any namespace."""
    name = dig(body, "metadata.name") or dig(body, "metadata.generateName") or "(no name)"
    namespace = dig(body, "metadata.namespace")
    return f"{body.get('kind') or 'Object'} {f'{namespace}/' if namespace else ''}{name}"
