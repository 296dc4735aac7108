"""One module uses the Pulumi SDK's private names, and the SDK is pinned to the minor version that has them."""

import ast
import inspect
import re
import tomllib
from importlib import metadata

import pulumi
import pytest

from support.stacks import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
# `proto` is generated from the engine's gRPC protocol, which every provider depends on.
PUBLIC_RUNTIME = {*pulumi.runtime.__all__, "proto"}
PRIVATE_ATTRIBUTES = {
    name
    for module in (pulumi.resource, pulumi.output)
    for name in re.findall(r"self\.(_[a-z]\w*)", inspect.getsource(module))
}


def private_names(source):
    """Pulumi's private names in `source`: of its modules, and the attributes of a Resource or an Output."""
    nodes = list(ast.walk(ast.parse(source)))
    imported = {
        each.asname or each.name: f"{node.module}.{each.name}" if isinstance(node, ast.ImportFrom) else each.name
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for each in node.names
    }
    names, found = set(imported.values()), set()
    for node in (node for node in nodes if isinstance(node, ast.Attribute)):
        owner = ast.unparse(node.value)
        first, *rest = owner.split(".")
        if first in imported and all(map(str.isidentifier, rest)):
            names.add(".".join([imported[first], *rest, node.attr]))
        elif owner != "self" and node.attr in PRIVATE_ATTRIBUTES:
            found.add(node.attr)
    of_pulumi = {name for name in names if name.startswith("pulumi")}
    return found | set(filter(is_private, of_pulumi)) if of_pulumi else set()


def is_private(name):
    parts = name.split(".")
    unexported = parts[:2] == ["pulumi", "runtime"] and not PUBLIC_RUNTIME.issuperset(parts[2:3])
    return unexported or any(part.startswith("_") and not part.endswith("__") for part in parts)


def test_no_other_module_uses_a_private_name_of_pulumi():
    folders = PROJECT["tool"]["setuptools"]["package-dir"].values()
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    found = {str(path.relative_to(ROOT)): names for path in paths if (names := private_names(path.read_text()))}
    assert found.pop("operations/pulumi_internals.py")
    assert found == {}


@pytest.mark.parametrize(
    "source",
    [
        "from pulumi import _types",
        "from pulumi_aws._utilities import get_version",
        "from pulumi.runtime import rpc as wire; wire._special_sig_key",
        "from pulumi.runtime.settings import SETTINGS",
        "import pulumi; pulumi.runtime.stack.wait_for_rpcs()",
        "import pulumi; pulumi.Output.from_input(1)._data",
        "import pulumi; resource._providers",
    ],
)
def test_each_way_to_a_private_name_is_seen(source):
    assert private_names(source)


@pytest.mark.parametrize("package", ["pulumi", "pulumi-policy"])
def test_the_pin_allows_only_the_minor_version_that_is_tested(package):
    major, minor = map(int, metadata.version(package).split(".")[:2])
    assert f"{package}>={major}.{minor},<{major}.{minor + 1}" in PROJECT["project"]["dependencies"]
