"""The gRPC service of the sandbox's Kubernetes provider."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from google.protobuf import empty_pb2
from pulumi.runtime.proto import provider_pb2 as wire

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.sandbox.cluster.provider import connection, diff
from gpuyard.sandbox.cluster.provider.objects import Objects
from gpuyard.sandbox.cluster.provider.releases import Releases
from gpuyard.sandbox.cluster.provider.step import Step
from gpuyard.sandbox.engine_values import from_struct, reveal, to_struct, urn_type
from gpuyard.sandbox.layout import Layout
from gpuyard.sandbox.provider import Provider, ProviderError

RELEASE = "kubernetes:helm.sh/v3:Release"


class KubernetesProvider(Provider):
    """Decodes each call of the engine, and hands it to `Objects` or to `Releases`."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(version("pulumi-kubernetes"))
        self._layout = layout
        self._connections: dict[str, KubeClient] = {}
        self._connecting = threading.Lock()
        self._cancelled: set[str] = set()

    def CheckConfig(self, request: Any, context: Any) -> Any:
        failures = [
            wire.CheckFailure(property=key, reason=f"the sandbox's Kubernetes provider does not support {key}")
            for key in connection.unsupported(_plain(request.news))
        ]
        return wire.CheckResponse(inputs=request.news, failures=failures)

    def DiffConfig(self, request: Any, context: Any) -> Any:
        olds, news = _plain(request.olds), _plain(request.news)
        changed = sorted(key for key in olds | news if olds.get(key) != news.get(key) and not key.startswith("__"))
        if not changed:
            return wire.DiffResponse(changes=wire.DiffResponse.DIFF_NONE)
        replaces = connection.replacing_settings(olds, news)
        return wire.DiffResponse(changes=wire.DiffResponse.DIFF_SOME, diffs=changed, replaces=replaces)

    def Configure(self, request: Any, context: Any) -> Any:
        # A later Pulumi run may connect from the same port, so forget the earlier connection.
        self._cancelled.discard(context.peer())
        self._connections.pop(context.peer(), None)
        return super().Configure(request, context)

    def Cancel(self, request: Any, context: Any) -> Any:
        self._cancelled.add(context.peer())
        return super().Cancel(request, context)

    def Check(self, request: Any, context: Any) -> Any:
        with self._handler(request, context) as handler:
            inputs = handler.check(_plain(request.olds), from_struct(request.news), request.randomSeed)
        return wire.CheckResponse(inputs=to_struct(inputs))

    def Diff(self, request: Any, context: Any) -> Any:
        state, news = _plain(request.olds), _plain(request.news)
        with self._handler(request, context) as handler:
            changes, replacing = handler.compare(state, _plain(request.old_inputs), news)
        changes = [(path, kind) for path, kind in changes if not diff.is_within(path, request.ignoreChanges)]
        replaces = [
            diff.property_path(path) for path, _ in changes if path == ("metadata",) or diff.is_within(path, replacing)
        ]
        return wire.DiffResponse(
            changes=wire.DiffResponse.DIFF_SOME if changes else wire.DiffResponse.DIFF_NONE,
            replaces=replaces,
            deleteBeforeReplace=bool(replaces) and handler.deletes_first(state, news),
            hasDetailedDiff=True,
            detailedDiff={
                diff.property_path(path): wire.PropertyDiff(
                    kind=f"{kind}_REPLACE" if diff.property_path(path) in replaces else kind,  # type: ignore[arg-type]
                    inputDiff=kind == "DELETE",
                )
                for path, kind in changes
            },
        )

    def Create(self, request: Any, context: Any) -> Any:
        with self._handler(request, context) as handler:
            resource_id, state = handler.create(from_struct(request.properties), request.preview)
        return wire.CreateResponse(id=resource_id, properties=to_struct(state))

    def Read(self, request: Any, context: Any) -> Any:
        with self._handler(request, context) as handler:
            found = handler.read(request.id, _plain(request.properties), from_struct(request.inputs))
        if found is None:
            return wire.ReadResponse()
        return wire.ReadResponse(id=request.id, properties=to_struct(found[0]), inputs=to_struct(found[1]))

    def Update(self, request: Any, context: Any) -> Any:
        with self._handler(request, context) as handler:
            state = handler.update(_plain(request.olds), from_struct(request.news), request.preview)
        return wire.UpdateResponse(properties=to_struct(state))

    def Delete(self, request: Any, context: Any) -> Any:
        with self._handler(request, context) as handler:
            handler.delete(_plain(request.properties), request.timeout)
        return empty_pb2.Empty()

    def Invoke(self, request: Any, context: Any) -> Any:
        raise ProviderError(f"the sandbox cannot map the function {request.tok}")

    def Construct(self, request: Any, context: Any) -> Any:
        raise ProviderError(f"the sandbox cannot map {request.type}; use helm.v3.Release or plain objects")

    @contextmanager
    def _handler(self, request: Any, context: Any) -> Iterator[Objects | Releases]:
        peer, settings = context.peer(), self.configuration(context)
        step = Step(
            request.urn,
            settings,
            connect=lambda: self._connect(peer, settings),
            is_active=lambda: context.is_active() and peer not in self._cancelled,
        )
        try:
            yield Releases(step, self._layout.upstream_files) if urn_type(request.urn) == RELEASE else Objects(step)
        except ApiError as error:
            raise ProviderError(str(error)) from error

    def _connect(self, peer: str, settings: Json) -> KubeClient:
        with self._connecting:
            if peer not in self._connections:
                self._connections[peer] = connection.connect(settings, self._layout.api_server)
            return self._connections[peer]


def _plain(struct: Any) -> Json:
    values: Json = reveal(from_struct(struct))
    return values
