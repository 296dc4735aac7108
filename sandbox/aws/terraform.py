"""A client of the real terraform-provider-aws, over Terraform's plugin protocol 5."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import grpc
import msgpack
from google.protobuf import descriptor_pool, message_factory
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from gpuyard.sandbox.engine_values import UNKNOWN
from gpuyard.sandbox.provider import MAX_MESSAGE_BYTES, ProviderError

SERVICE = "tfplugin5.Provider"
ERROR_SEVERITY = 1
PLUGIN_ENVIRONMENT = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5",
    # Left alone, the provider formats a trace of every call for a Terraform that is not there.
    **{f"TF_LOG_{part}": "off" for part in ("SDK", "SDK_PROTO", "SDK_MUX", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA")},
    **{f"TF_LOG_{part}": "off" for part in ("PROVIDER", "PROVIDER_AWS")},
    # The provider's own switch for replayed tests: it then polls without the pauses that real AWS needs.
    "VCR_MODE": "REPLAY_ONLY",
    "VCR_PATH": os.devnull,
}


class Plugin:
    """One process of the Terraform provider. A process holds one configuration."""

    def __init__(self, program: Path, environment: Mapping[str, str]) -> None:
        self._program = program
        self._home = tempfile.TemporaryDirectory(prefix="aws-")
        # The provider's socket goes here, and a socket's path may have only 108 bytes.
        home = min(self._home.name, os.path.relpath(self._home.name), key=len)
        self._process = subprocess.Popen(
            [program],
            env={**environment, **PLUGIN_ENVIRONMENT, "HOME": self._home.name, "TMPDIR": home},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def stop(self) -> None:
        """Kills the process, and removes its temporary folder."""
        self._process.kill()
        self._process.communicate()
        self._home.cleanup()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, **fields: Any) -> Any:
        """Calls a method of the protocol, and returns the response even if it holds errors."""
        request, response = self._messages(method)
        send = self._channel.unary_unary(f"/{SERVICE}/{method}", request.SerializeToString, response.FromString)
        try:
            return send(request(**fields))
        except grpc.RpcError as error:
            raise ProviderError(f"terraform-provider-aws failed in {method}: {error.details()}") from error

    def checked(self, method: str, **fields: Any) -> Any:
        """Like `call`, but raises `ProviderError` if the response holds errors."""
        response = self.call(method, **fields)
        if problems := errors(response):
            raise ProviderError("\n".join(problems))
        return response

    def schema(self) -> Any:
        """The provider's schema. Computing it takes seconds and much memory, so it is cached beside the program."""
        cache = self._program.with_name(f"schema-of-{self._program.name}.pb")
        if not cache.exists():
            draft = cache.with_suffix(f".{os.getpid()}")
            draft.write_bytes(self.checked("GetSchema").SerializeToString())
            draft.replace(cache)
        return self._messages("GetSchema")[1].FromString(cache.read_bytes())

    def _messages(self, method: str) -> tuple[Any, Any]:
        found = self._service.methods_by_name[method]
        return message_factory.GetMessageClass(found.input_type), message_factory.GetMessageClass(found.output_type)

    @cached_property
    def _service(self) -> Any:
        pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(self._channel))
        return pool.FindServiceByName(SERVICE)

    @cached_property
    def _channel(self) -> Any:
        assert self._process.stdout
        handshake = self._process.stdout.readline().split("|")
        if len(handshake) < 4:
            raise ProviderError(f"{self._program} did not start (exit code {self._process.wait()})")
        options = [("grpc.max_receive_message_length", MAX_MESSAGE_BYTES), ("grpc.enable_http_proxy", 0)]
        return grpc.insecure_channel(f"unix:{handshake[3]}", options)


def errors(response: Any) -> list[str]:
    """The messages of a response's error diagnostics."""
    return [_describe(found) for found in response.diagnostics if found.severity == ERROR_SEVERITY]


def pack(value: Any) -> dict[str, bytes]:
    """Encodes a value as a DynamicValue.

    `UNKNOWN`, the only thing that msgpack cannot write, becomes its extension 0.
    """
    return {"msgpack": msgpack.packb(value, default=lambda _: msgpack.ExtType(0, b"\0"))}


def unpack(value: Any) -> Any:
    """Decodes a DynamicValue."""
    return msgpack.unpackb(value.msgpack, ext_hook=lambda *_: UNKNOWN) if value.msgpack else None


def _describe(diagnostic: Any) -> str:
    path = ".".join(step.attribute_name for step in diagnostic.attribute.steps if step.attribute_name)
    return ": ".join(filter(None, [path, diagnostic.summary, diagnostic.detail]))
