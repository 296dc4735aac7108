"""The base of the sandbox's Pulumi providers, and the gRPC server that the engine calls them on."""

import traceback
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from google.protobuf import empty_pb2
from google.rpc import status_pb2
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

from gpuyard.sandbox.engine_values import from_struct, reveal, to_struct

MAX_MESSAGE_BYTES = 400 * 2**20


class ProviderError(Exception):
    """Fails the step, with a message that the engine shows to the user."""


class PartialFailure(ProviderError):
    """A create or update failed but left something behind, which the engine must keep in its state."""

    def __init__(self, message: str, resource_id: str, outputs: Mapping[str, Any], inputs: Mapping[str, Any]) -> None:
        super().__init__(message)
        self.detail = provider_pb2.ErrorResourceInitFailed(
            id=resource_id, properties=to_struct(outputs), inputs=to_struct(inputs), reasons=[message]
        )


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
