"""One module uses the Pulumi SDK's private names, and the SDK is pinned to the minor version that has them."""

import ast
import tomllib
from importlib import metadata

import pulumi
import pytest

from support.stacks import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
# `proto` is generated from the engine's gRPC protocol, which every provider depends on.
PUBLIC_RUNTIME = {*pulumi.runtime.__all__, "proto"}
NOT_PULUMIS = {"_asdict", "_replace", "_fields", "_exit"}


def dotted_names(tree):
    """Every imported name and attribute chain in full. A chain that starts with an imported name is spelled out."""
    imported = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {each.asname or each.name: prefix + each.name for each in node.names}
    yield from imported.values()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            first, _, rest = ast.unparse(node).partition(".")
            yield f"{imported.get(first, first)}.{rest}"


def private_names(source):
    """Pulumi's private names in `source`. Types are unknown here, so another object's private attribute counts too."""
    names = [name.split(".") for name in dotted_names(ast.parse(source))]
    if not any(name[0].startswith("pulumi") for name in names):
        return set()
    found = set()
    for name in names:
        last = name[-1]
        hidden = last.startswith("_") and not last.endswith("__") and last not in NOT_PULUMIS
        if name[0].startswith("pulumi"):
            hidden |= any(part.startswith("_") for part in name[:-1])
            hidden |= name[:2] == ["pulumi", "runtime"] and not PUBLIC_RUNTIME.issuperset(name[2:3])
        elif name[0] == "gpuyard" or name[:-1] in (["self"], ["cls"]):
            hidden = False
        if hidden:
            found.add(".".join(name))
    return found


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
        "import pulumi; pulumi.Output.from_input(1)._is_known",
        "import pulumi; resource._providers",
    ],
)
def test_each_way_to_a_private_name_is_seen(source):
    assert private_names(source)


@pytest.mark.parametrize("package", ["pulumi", "pulumi-policy"])
def test_the_pin_allows_only_the_minor_version_that_is_tested(package):
    major, minor = map(int, metadata.version(package).split(".")[:2])
    assert f"{package}>={major}.{minor},<{major}.{minor + 1}" in PROJECT["project"]["dependencies"]
