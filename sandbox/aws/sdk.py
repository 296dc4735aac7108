"""The names and types that the installed pulumi_aws gives a token's properties.

They are read from its source, since importing its modules takes seconds.
"""

import importlib.util
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gpuyard.sandbox.provider import ProviderError

_CLASS = re.compile(r"^class (\w+)", re.MULTILINE)
_GETTER = re.compile(r'@pulumi\.getter(?:\(name="(\w+)"\))?\n(?: +@.*\n)* +def (\w+)\(self\) -> (.*):')
_NESTED = re.compile(r"outputs\.(\w+)")


@dataclass(frozen=True)
class Property:
    """One property of an SDK class: whether it is a list, and the class of its nested object, if any."""

    is_list: bool
    nested: "SdkClass | None"


@dataclass(frozen=True)
class SdkClass:
    """A class in pulumi_aws's source."""

    file: Path
    name: str

    def properties(self) -> dict[str, Property]:
        """Its properties, by the names that the engine uses."""
        found = {}
        for wire_name, python_name, annotation in _GETTER.findall(_classes(self.file).get(self.name, "")):
            nested = _NESTED.search(annotation)
            found[wire_name or python_name] = Property(
                is_list="Sequence[" in annotation,
                nested=SdkClass(self.file.with_name("outputs.py"), nested[1]) if nested else None,
            )
        return found


def split_token(token: str) -> tuple[str, str]:
    """A token's module and member: `aws:eks/nodeGroup:NodeGroup` gives `eks` and `NodeGroup`."""
    _, path, member = token.split(":")
    return path.partition("/")[0], member


def class_of(token: str) -> SdkClass:
    """The SDK's class for a resource's token, or for the result of a function's token."""
    module, member = split_token(token)
    folder = _root() / {"index": "", "lambda": "lambda_"}.get(module, module)
    for file in folder.glob("*.py"):
        if file.stem.replace("_", "") == member.lower() and f"'{token}'" in file.read_text(encoding="utf-8"):
            return SdkClass(file, f"G{member[1:]}Result" if member.startswith("get") else member)
    raise ProviderError(f"pulumi_aws has no {token}")


def provider_settings() -> set[str]:
    """The names of the settings that the `aws` provider takes."""
    return set(SdkClass(_root() / "provider.py", "ProviderArgs").properties())


def _root() -> Path:
    spec = importlib.util.find_spec("pulumi_aws")
    assert spec and spec.origin
    return Path(spec.origin).parent


@cache
def _classes(file: Path) -> dict[str, str]:
    _, *parts = _CLASS.split(file.read_text(encoding="utf-8"))
    return dict(zip(parts[::2], parts[1::2], strict=True))
