"""The only module that uses the Pulumi SDK's private names. pyproject.toml pins the minor version that has them.

Pulumi's public mocks see neither a resource's parent and options nor the types of its outputs, and rendering needs all.
"""

from typing import Any

import pulumi
from pulumi import _types
from pulumi.runtime import mocks, settings, stack
from pulumi.runtime.proto import resource_pb2


class _NoLookups(pulumi.runtime.Mocks):
    def call(self, args: pulumi.runtime.MockCallArgs) -> tuple[dict[str, Any], None]:
        raise pulumi.RunError(f"{args.token} is a look-up, which cannot be rendered offline.")

    def new_resource(self, args: pulumi.runtime.MockResourceArgs) -> tuple[str | None, dict[str, Any]]:
        return args.resource_id, args.inputs


class OfflineMonitor(mocks.MockMonitor):
    """Stands in for the engine's resource monitor, and refuses look-ups. A subclass answers its gRPC methods."""

    def __init__(self) -> None:
        super().__init__(_NoLookups())

    def install(self, project_name: str, stack_name: str) -> None:
        """Sends this monitor the resources that are declared in the current context."""
        pulumi.runtime.set_mocks(self.mocks, project_name, stack_name, preview=False, monitor=self)

    def GetDeploymentInfo(self, request: object) -> resource_pb2.DeploymentInfo:
        """Says that the engine cannot resolve aliases, so that the SDK spells out each alias as a URN."""
        info: resource_pb2.DeploymentInfo = super().GetDeploymentInfo(request)  # type: ignore[no-untyped-call]
        info.supportedFeatures.remove(resource_pb2.RESOURCE_MONITOR_FEATURE_ALIAS_SPECS)
        return info


async def wait_for_registrations() -> None:
    """Returns once every resource is registered and every Output is resolved, or raises the first failure."""
    await stack.wait_for_rpcs()


def forget_pending_work() -> None:
    """Drops unfinished calls and Outputs. Pulumi shares them between contexts, so the next program would wait."""
    settings.SETTINGS.outputs.clear()
    settings.SETTINGS.rpc_manager.clear()


def output_types(resource: pulumi.CustomResource) -> dict[str, Any]:
    """The type of each of a resource's outputs, by its name in the provider's schema."""
    return _types.resource_types(type(resource))


def unwrapped(kind: Any) -> Any:
    """A type without its `Output` and `Optional` wrappers."""
    return _types.unwrap_type(kind)


def field_types(kind: Any) -> dict[str, Any] | None:
    """The type of each field of a provider's nested output type, or None if `kind` is another type."""
    return _types.output_type_types(kind) if _types.is_output_type(kind) else None
