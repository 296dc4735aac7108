"""The base of the sandbox's Pulumi providers: the gRPC server, and conversion of the engine's values."""

import traceback
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from typing import Any

import grpc
from google.protobuf import empty_pb2, json_format, struct_pb2
from google.rpc import status_pb2
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

SIGNATURE_KEY = "4dabf18193072939515e22adb298388d"
SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270"
# The engine has one placeholder for each type: string, bool, number, array, asset, archive and object.
UNKNOWN_PLACEHOLDERS = (
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
)
MAX_MESSAGE_BYTES = 400 * 2**20


class Unknown(Enum):
    """A value that a preview cannot know yet."""

    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN


@dataclass(frozen=True, repr=False)
class Secret:
    """A value that Pulumi marks as secret."""

    value: Any


class ProviderError(Exception):
    """Fails the step, with a message that the engine shows to the user."""


class PartialFailure(ProviderError):
    """A create or update failed but left something behind, which the engine must keep in its state."""

    def __init__(self, message: str, resource_id: str, outputs: Mapping[str, Any], inputs: Mapping[str, Any]) -> None:
        super().__init__(message)
        self.detail = provider_pb2.ErrorResourceInitFailed(
            id=resource_id, properties=to_struct(outputs), inputs=to_struct(inputs), reasons=[message]
        )


def from_struct(struct: struct_pb2.Struct) -> dict[str, Any]:
    """The engine's values as Python's, with `UNKNOWN` and `Secret` in place of its markers. Whole numbers are ints."""
    return {key: _decode(value) for key, value in json_format.MessageToDict(struct).items()}


def to_struct(values: Mapping[str, Any]) -> struct_pb2.Struct:
    """Python's values as the engine's. It is the inverse of `from_struct`."""
    struct = struct_pb2.Struct()
    struct.update(_encode(values))
    return struct


def reveal(value: Any) -> Any:
    """The value with every `Secret` unwrapped."""
    match value:
        case Secret():
            return reveal(value.value)
        case dict():
            return {key: reveal(item) for key, item in value.items()}
        case list():
            return [reveal(item) for item in value]
    return value


def conceal(outputs: Any, inputs: Any) -> Any:
    """`outputs`, with each value wrapped in `Secret` whose place in `inputs` holds a secret."""
    if isinstance(outputs, Secret) or outputs is None:
        return outputs
    if isinstance(outputs, dict) and isinstance(inputs, dict):
        return {key: conceal(item, inputs.get(key)) for key, item in outputs.items()}
    # A list may come back in another order, so one secret item makes all of it secret.
    return Secret(outputs) if _contains(inputs, Secret) else outputs


def has_unknowns(value: Any) -> bool:
    """Whether any part of the value is unknown in a preview."""
    return _contains(reveal(value), Unknown)


def urn_type(urn: str) -> str:
    """The resource's own type token in a URN, without its parents' types."""
    return urn.split("::", 3)[2].rpartition("$")[2]


def urn_name(urn: str) -> str:
    """The resource's name in a URN."""
    return urn.split("::", 3)[3]


class Provider(provider_pb2_grpc.ResourceProviderServicer):
    """A provider that the engine attaches to. Subclasses add Check, Diff, Create, Read, Update, Delete and Invoke."""

    def __init__(self, version: str) -> None:
        self._version = version
        self._configurations: dict[str, dict[str, Any]] = {}

    def configuration(self, context: Any) -> dict[str, Any]:
        """The settings, secrets revealed, of the provider resource on whose behalf this call is made."""
        # Calls do not name their provider resource, but the engine opens a connection for each.
        return self._configurations[context.peer()]

    def Attach(self, request: Any, context: Any) -> Any:
        return empty_pb2.Empty()

    def Cancel(self, request: Any, context: Any) -> Any:
        return empty_pb2.Empty()

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo(version=self._version)

    def CheckConfig(self, request: Any, context: Any) -> Any:
        return provider_pb2.CheckResponse(inputs=request.news)

    def DiffConfig(self, request: Any, context: Any) -> Any:
        return provider_pb2.DiffResponse(changes=provider_pb2.DiffResponse.DIFF_UNKNOWN)

    def Configure(self, request: Any, context: Any) -> Any:
        self._configurations[context.peer()] = reveal(from_struct(request.args))
        return provider_pb2.ConfigureResponse(acceptSecrets=True, supportsPreview=True)


def serve(servicer: Provider, port: int) -> Any:
    """Starts serving a provider on loopback, in threads, and returns the gRPC server."""
    server = grpc.server(
        # The engine runs steps in parallel, and most of them only wait.
        ThreadPoolExecutor(max_workers=256),
        interceptors=[_ReportErrors()],
        options=[
            ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
            ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
            ("grpc.so_reuseport", 0),
        ],
    )
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(servicer, server)
    server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    return server


class _ReportErrors(grpc.ServerInterceptor):  # type: ignore[misc]
    """Turns an exception in a provider's method into a gRPC error whose message the engine shows."""

    def intercept_service(self, continuation: Callable[[Any], Any], details: Any) -> Any:
        handler = continuation(details)
        if handler is None or handler.unary_unary is None:
            return handler

        def call(request: Any, context: Any) -> Any:
            try:
                return handler.unary_unary(request, context)
            except ProviderError as error:
                if isinstance(error, PartialFailure):
                    context.set_trailing_metadata(_status_details(error))
                context.abort(grpc.StatusCode.UNKNOWN, str(error))
            except NotImplementedError:
                raise
            except Exception:
                context.abort(grpc.StatusCode.INTERNAL, f"a fault in gpuyard's sandbox:\n{traceback.format_exc()}")

        return grpc.unary_unary_rpc_method_handler(call, handler.request_deserializer, handler.response_serializer)


def _status_details(error: PartialFailure) -> Iterable[tuple[str, bytes]]:
    status = status_pb2.Status(code=grpc.StatusCode.UNKNOWN.value[0], message=str(error))
    status.details.add().Pack(error.detail)
    return [("grpc-status-details-bin", status.SerializeToString())]


def _decode(value: Any) -> Any:
    match value:
        case dict() if value.get(SIGNATURE_KEY) == SECRET_SIGNATURE:
            return Secret(_decode(value.get("value")))
        case dict():
            return {key: _decode(item) for key, item in value.items()}
        case list():
            return [_decode(item) for item in value]
        case float() if value.is_integer():
            return int(value)
        case str() if value in UNKNOWN_PLACEHOLDERS:
            return UNKNOWN
    return value


def _encode(value: Any) -> Any:
    match value:
        case Unknown():
            return UNKNOWN_PLACEHOLDERS[0]
        case Secret():
            return {SIGNATURE_KEY: SECRET_SIGNATURE, "value": _encode(value.value)}
        case Mapping():
            return {key: _encode(item) for key, item in value.items()}
        case list() | tuple():
            return [_encode(item) for item in value]
    return value


def _contains(value: Any, kind: type) -> bool:
    match value:
        case dict():
            return any(_contains(item, kind) for item in value.values())
        case list():
            return any(_contains(item, kind) for item in value)
    return isinstance(value, kind)
