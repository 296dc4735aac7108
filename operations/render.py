"""Runs a Pulumi program with no engine and no network, and lists the resources that it declares."""

import asyncio
import contextvars
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypedDict

import pulumi
from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime import rpc
from pulumi.runtime.proto import resource_pb2

from gpuyard.operations import pulumi_internals
from gpuyard.spec.addons.chart import merged

_STACK = "pulumi:pulumi:Stack"
_PLACEHOLDER_DEPTH = 3


class Resource(TypedDict):
    """A declared resource, with its inputs and its Pulumi options. Other resources are named by their URNs."""

    id: str
    """The resource's URN."""
    type: str
    name: str
    parent: str | None
    inputs: dict[str, Any]
    dependsOn: list[str]
    protect: bool
    ignoreChanges: list[str]
    replaceOnChanges: list[str]
    provider: str | None
    deleteBeforeReplace: bool
    aliases: list[str]
    retainOnDelete: bool
    inputsFrom: dict[str, list[str]]
    """For each input that takes other resources' outputs, those resources."""


def render(
    program: Callable[[], object],
    config: Mapping[str, str] | None = None,
    *,
    project_name: str = "gpuyard",
    stack_name: str = "render",
) -> list[Resource]:
    """Every resource of `program`, sorted by URN. A value known only later reads `${NAME.property}`."""
    recorder = _Recorder()

    async def run() -> None:
        recorder.install(project_name, stack_name)
        pulumi.runtime.set_all_config(dict(config or {}))
        pulumi.runtime.register_stack_transformation(recorder.note_outputs)
        try:
            program()
            # Let the registrations begin first. Otherwise the SDK waits by scanning every Output whenever one is done.
            await asyncio.sleep(0)
            await pulumi_internals.wait_for_registrations()
        except Exception:
            # Every Output that waited for the failed call would print the same error when it is collected.
            asyncio.get_running_loop().set_exception_handler(lambda _loop, _context: None)
            raise

    try:
        # Pulumi keeps its root resource in a context variable, and makes a new one only in a fresh context.
        contextvars.Context().run(asyncio.run, run())
    finally:
        pulumi_internals.forget_pending_work()
    return [recorder.declared[urn] for urn in sorted(recorder.declared)]


class _Recorder(pulumi_internals.OfflineMonitor):
    """Records each resource that is registered, and answers with placeholders for its outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.declared: dict[str, Resource] = {}
        self._outputs: dict[str, Mapping[str, Any]] = {}

    def note_outputs(self, args: pulumi.ResourceTransformationArgs) -> None:
        """A transformation that notes a resource's outputs, which its class knows and its registration does not."""
        if args.type_ not in self._outputs or isinstance(args.resource, pulumi.dynamic.Resource):
            self._outputs[args.type_] = {**self._outputs.get(args.type_, {}), **_output_types(args)}
            # The SDKs load their modules lazily, which is not safe in the threads that register resources.
            _placeholders(args.name, self._outputs[args.type_], 1)

    def _urn(self, parent: str, type_: str, name: str) -> str:
        """The URN that the engine would give a resource. It holds the types of all the resource's ancestors."""
        ancestors = parent.split("::")[2] if parent else _STACK
        qualified = type_ if ancestors == _STACK else f"{ancestors}${type_}"
        return f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}::{qualified}::{name}"

    def RegisterResource(self, request: resource_pb2.RegisterResourceRequest) -> resource_pb2.RegisterResourceResponse:
        urn = self._urn(request.parent, request.type, request.name)
        if request.type == _STACK:
            return resource_pb2.RegisterResourceResponse(urn=urn)
        if urn in self.declared:
            raise pulumi.RunError(f"Two resources are called {urn}.")
        inputs = MessageToDict(request.object)
        self.declared[urn] = {
            "id": urn,
            "type": request.type,
            "name": request.name,
            "parent": request.parent if request.parent in self.declared else None,
            "inputs": {key: _readable(value) for key, value in sorted(inputs.items()) if not key.startswith("__")},
            "dependsOn": sorted(set(request.dependencies)),
            "protect": request.protect,
            "ignoreChanges": list(request.ignoreChanges),
            "replaceOnChanges": list(request.replaceOnChanges),
            "provider": request.provider.rpartition("::")[0] or None,
            "deleteBeforeReplace": request.deleteBeforeReplace,
            "aliases": sorted({*request.aliasURNs, *self._inherited_aliases(request)}),
            "retainOnDelete": request.retainOnDelete,
            "inputsFrom": {key: sorted(each.urns) for key, each in request.propertyDependencies.items() if each.urns},
        }
        if not request.custom:
            return resource_pb2.RegisterResourceResponse(urn=urn)
        state = Struct()
        state.update(merged(_placeholders(request.name, self._outputs.get(request.type, {}), 1), inputs))
        return resource_pb2.RegisterResourceResponse(urn=urn, id=f"${{{request.name}.id}}", object=state)

    def _inherited_aliases(self, request: resource_pb2.RegisterResourceRequest) -> Iterator[str]:
        """The aliases that the engine derives from the parent's. A name that starts with the parent's changes too."""
        parent = self.declared.get(request.parent)
        for alias in parent["aliases"] if parent else ():
            former, now = alias.split("::", 3)[3], request.parent.split("::", 3)[3]
            name = former + request.name.removeprefix(now) if request.name.startswith(now) else request.name
            yield self._urn(alias, request.type, name)

    def ReadResource(self, request: resource_pb2.ReadResourceRequest) -> resource_pb2.ReadResourceResponse:
        """Answers a read of an existing resource. The stack does not own that resource, so it is not recorded."""
        state = Struct()
        state.update(_placeholders(request.name, self._outputs.get(request.type, {}), 1))
        urn = self._urn(request.parent, request.type, request.name)
        return resource_pb2.ReadResourceResponse(urn=urn, properties=state)


def _output_types(args: pulumi.ResourceTransformationArgs) -> Mapping[str, Any]:
    if isinstance(args.resource, pulumi.dynamic.Resource):
        return dict.fromkeys(args.props, str)
    return pulumi_internals.output_types(args.resource) if isinstance(args.resource, pulumi.CustomResource) else {}


def _placeholders(path: str, types: Mapping[str, Any], depth: int) -> dict[str, Any]:
    return {key: _placeholder(f"{path}.{key}", kind, depth) for key, kind in types.items()}


def _placeholder(path: str, kind: Any, depth: int) -> Any:
    """A value of the type `kind` whose strings name their own path, such as `${cluster.endpoint}`."""
    kind = pulumi_internals.unwrapped(kind)
    origin = typing.get_origin(kind)
    if (fields := pulumi_internals.field_types(kind)) is not None:
        return _placeholders(path, fields, depth + 1) if depth < _PLACEHOLDER_DEPTH else None
    if isinstance(origin, type) and issubclass(origin, Mapping):
        return {}
    if isinstance(origin, type) and issubclass(list, origin):
        first = _placeholder(f"{path}[0]", typing.get_args(kind)[0], depth)
        return [] if first is None else [first]
    return f"${{{path}}}"


def _readable(value: Any) -> Any:
    """An input with its keys sorted, its secrets hidden, and whole numbers as integers, which protobuf lacks."""
    if isinstance(value, dict):
        if rpc.is_rpc_secret(value):
            return "[secret]"
        return {key: _readable(item) for key, item in sorted(value.items())}
    if isinstance(value, list):
        return [_readable(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
