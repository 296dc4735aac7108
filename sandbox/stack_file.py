"""Rewrites the sandbox's copies of Pulumi's files, so that they use none of the user's backends, secrets or profiles.

It edits YAML nodes, not values: Pulumi must read every other scalar (`1.30`, `no`, `0123`) exactly as it was typed.
"""

from pathlib import Path

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

PASSPHRASE = "sandbox"
# What `pulumi stack init` and `pulumi config set --secret KEY sandbox-stand-in` wrote under that passphrase.
SALT = "v1:6/FW+CXWMJU=:v1:pcN+1Gc/FcGBffG5:MHlQi55hGypZ84cwYNgOunPSbiuHOg=="
STAND_IN = "v1:TrXyicJYz0pSq2Fk:QRh3cmPIj05gIWDrnK2LJHj8PRpKdsfhcXOFfyp+xHY="


def _mapping() -> MappingNode:
    return MappingNode("tag:yaml.org,2002:map", [])


def _text(value: object) -> ScalarNode:
    return ScalarNode("tag:yaml.org,2002:str", str(value))


def _get(node: Node | None, *path: str) -> Node | None:
    for name in path:
        if not isinstance(node, MappingNode):
            return None
        node = next((value for key, value in node.value if key.value == name), None)
    return node


def _drop(node: Node, *names: str) -> None:
    node.value = [(key, value) for key, value in node.value if key.value not in names]


def _set(node: Node, name: str, value: Node) -> Node:
    _drop(node, name)
    node.value.append((_text(name), value))
    return value


def _read(path: Path) -> MappingNode:
    root = yaml.compose(path.read_bytes())
    return root if isinstance(root, MappingNode) else _mapping()


def _write(root: Node) -> str:
    return str(yaml.serialize(root, allow_unicode=True, width=2**30))


def _replace_secrets(node: Node) -> None:
    if isinstance(node, MappingNode):
        if len(node.value) == 1 and isinstance(_get(node, "secure"), ScalarNode):
            _set(node, "secure", _text(STAND_IN))
        for _, value in node.value:
            _replace_secrets(value)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            _replace_secrets(item)


def project_file(path: Path) -> str:
    """The text of a Pulumi.yaml without the user's backend, provider plugins and virtual environment."""
    root = _read(path)
    _drop(root, "backend", "plugins", "stackConfigDir")
    if name := _get(root, "runtime", "name"):
        _set(root, "runtime", name)
    return _write(root)


def stack_file(path: Path, charts: Path | None) -> str:
    """The text of a stack file with the sandbox's passphrase, dummy secrets, and any `charts` as `mirror.charts`."""
    root = _read(path)
    _drop(root, "secretsprovider", "encryptedkey", "environment")
    _set(root, "encryptionsalt", _text(SALT))
    _replace_secrets(root)
    if isinstance(config := _get(root, "config"), MappingNode):
        # The sandbox has none of the user's profiles.
        _drop(config, "aws:profile")
    cluster = _get(root, "config", "gpuyard:cluster")
    if charts and isinstance(cluster, MappingNode):
        mirror = _get(cluster, "mirror")
        if not isinstance(mirror, MappingNode):
            mirror = _set(cluster, "mirror", _mapping())
        _set(mirror, "charts", _text(charts))
    return _write(root)
