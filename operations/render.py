"""Runs a Pulumi program with no engine and no network, and lists the resources that it declares."""

import asyncio
import contextvars
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pulumi
from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from pulumi import _types
from pulumi.runtime import mocks, rpc, settings, stack
from pulumi.runtime.proto import resource_pb2

from gpuyard.spec.charts import merged

_STACK = "pulumi:pulumi:Stack"
_PLACEHOLDER_DEPTH = 3


def render(
    program: Callable[[], object],
    config: Mapping[str, str] | None = None,
    *,
    project_name: str = "gpuyard",
    stack_name: str = "render",
) -> list[dict[str, Any]]:
    """Every resource of `program`, sorted by URN. A value known only later reads `${NAME.property}`."""
    recorder = _Recorder()

    async def run() -> None:
        # Pulumi makes a root resource only if it has none, and keeps its settings in context variables.
        mocks.set_mocks(recorder.mocks, project_name, stack_name, preview=False, monitor=recorder)
        pulumi.runtime.set_all_config(dict(config or {}))
        pulumi.runtime.register_stack_transformation(recorder.note_outputs)
        program()
        # If no registration has begun, the SDK waits by scanning every Output whenever one is done.
        await asyncio.sleep(0)
        try:
            await stack.wait_for_rpcs()
        except Exception:
            # Every Output that waited for the failed call would print the same error when it is collected.
            asyncio.get_running_loop().set_exception_handler(lambda _loop, _context: None)
            raise

    try:
        contextvars.Context().run(asyncio.run, run())
    finally:
        # Pulumi shares these between contexts, and the next program would wait for what a failed one left.
        settings.SETTINGS.outputs.clear()
        settings.SETTINGS.rpc_manager.clear()
    return [recorder.declared[urn] for urn in sorted(recorder.declared)]


class _NoLookups(mocks.Mocks):
    def call(self, args: mocks.MockCallArgs) -> tuple[dict[str, Any], None]:
        raise pulumi.RunError(f"{args.token} is a look-up, which cannot be rendered offline.")

    def new_resource(self, args: mocks.MockResourceArgs) -> tuple[str | None, dict[str, Any]]:
        return args.resource_id, args.inputs


class _Recorder(mocks.MockMonitor):
    """Pulumi's `Mocks` never see parents or options; a monitor does."""

    def __init__(self) -> None:
        super().__init__(_NoLookups())
        self.declared: dict[str, dict[str, Any]] = {}
        self._outputs: dict[str, Mapping[str, Any]] = {}

    def note_outputs(self, args: pulumi.ResourceTransformationArgs) -> None:
        """Only the resource's class knows which outputs it has."""
        if args.type_ not in self._outputs or isinstance(args.resource, pulumi.dynamic.Resource):
            self._outputs[args.type_] = {**self._outputs.get(args.type_, {}), **_output_types(args)}
            # The SDKs load their modules lazily, which is not safe in the threads that register resources.
            _placeholders(args.name, self._outputs[args.type_], 1)

    def make_urn(self, parent: str, type_: str, name: str) -> str:
        ancestors = parent.split("::")[2] if parent else _STACK
        qualified = type_ if ancestors == _STACK else f"{ancestors}${type_}"
        return f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}::{qualified}::{name}"

    def GetDeploymentInfo(self, request: object) -> resource_pb2.DeploymentInfo:
        """Without the engine's help, the SDK spells out each alias as a URN."""
        info: resource_pb2.DeploymentInfo = super().GetDeploymentInfo(request)  # type: ignore[no-untyped-call]
        info.supportedFeatures.remove(resource_pb2.RESOURCE_MONITOR_FEATURE_ALIAS_SPECS)
        return info

    def RegisterResource(self, request: resource_pb2.RegisterResourceRequest) -> resource_pb2.RegisterResourceResponse:
        urn = self.make_urn(request.parent, request.type, request.name)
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
        """As in the engine, a child follows its parent's aliases, and so does a name that starts with the parent's."""
        parent = self.declared.get(request.parent)
        for alias in parent["aliases"] if parent else ():
            former, now = alias.split("::", 3)[3], request.parent.split("::", 3)[3]
            name = former + request.name.removeprefix(now) if request.name.startswith(now) else request.name
            yield self.make_urn(alias, request.type, name)

    def ReadResource(self, request: resource_pb2.ReadResourceRequest) -> resource_pb2.ReadResourceResponse:
        """A resource that exists is not the stack's, so it is not listed."""
        state = Struct()
        state.update(_placeholders(request.name, self._outputs.get(request.type, {}), 1))
        urn = self.make_urn(request.parent, request.type, request.name)
        return resource_pb2.ReadResourceResponse(urn=urn, properties=state)


def _output_types(args: pulumi.ResourceTransformationArgs) -> Mapping[str, Any]:
    if isinstance(args.resource, pulumi.dynamic.Resource):
        return dict.fromkeys(args.props, str)
    return _types.resource_types(type(args.resource)) if isinstance(args.resource, pulumi.CustomResource) else {}


def _placeholders(path: str, types: Mapping[str, Any], depth: int) -> dict[str, Any]:
    return {key: _placeholder(f"{path}.{key}", kind, depth) for key, kind in types.items()}


def _placeholder(path: str, kind: Any, depth: int) -> Any:
    kind = _types.unwrap_type(kind)
    origin = typing.get_origin(kind)
    if _types.is_output_type(kind):
        return _placeholders(path, _types.output_type_types(kind), depth + 1) if depth < _PLACEHOLDER_DEPTH else None
    if isinstance(origin, type) and issubclass(origin, Mapping):
        return {}
    if isinstance(origin, type) and issubclass(list, origin):
        first = _placeholder(f"{path}[0]", typing.get_args(kind)[0], depth)
        return [] if first is None else [first]
    return f"${{{path}}}"


def _readable(value: Any) -> Any:
    if isinstance(value, dict):
        if value.get(rpc._special_sig_key) == rpc._special_secret_sig:
            return "[secret]"
        return {key: _readable(item) for key, item in sorted(value.items())}
    if isinstance(value, list):
        return [_readable(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
