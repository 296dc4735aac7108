"""One Terraform provider process for each distinct configuration of the Pulumi provider."""

import json
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from gpuyard.sandbox.aws import bridge, client_environment, sdk
from gpuyard.sandbox.aws.shapes import Shape, block_shape, named, to_terraform
from gpuyard.sandbox.aws.terraform import Plugin, pack
from gpuyard.sandbox.layout import Layout
from gpuyard.sandbox.provider import ProviderError

# Each process takes hundreds of megabytes. An update that changes the provider's settings needs the old and the new.
IDLE_PROCESSES_KEPT = 2


class Plugins:
    """The pool of provider processes. The first starts at once, so that it is ready when the engine calls."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._lock = threading.RLock()
        self._spare: Plugin | None = self._start()
        self._configured: dict[str, Plugin] = {}
        self._users: Counter[str] = Counter()
        self._shapes: dict[str, tuple[str, Shape]] = {}

    def stop(self) -> None:
        """Kills every process."""
        for plugin in filter(None, [self._spare, *self._configured.values()]):
            plugin.stop()

    def shape(self, token: str) -> tuple[str, Shape]:
        """The Terraform type behind a resource's or a function's token, and its shape."""
        if token not in self._shapes:
            is_function = sdk.split_token(token)[1].startswith("get")
            types = self.schema.data_source_schemas if is_function else self.schema.resource_schemas
            name = bridge.terraform_type(token, types)
            self._shapes[token] = name, named(block_shape(types[name].block), sdk.class_of(token))
        return self._shapes[token]

    @cached_property
    def schema(self) -> Any:
        """The Terraform provider's schema."""
        # Nothing is configured before the schema is read, so the first process is still spare.
        assert self._spare
        return self._spare.schema()

    @contextmanager
    def configured(self, settings: Mapping[str, Any]) -> Iterator[Plugin]:
        """A process that is configured with `settings`, and that is not stopped until the block ends."""
        forwarded = _forwarded(settings)
        key = json.dumps(forwarded, sort_keys=True)
        with self._lock:
            plugin = self._configured.pop(key, None)
            if plugin and not plugin.running:
                plugin.stop()
            self._configured[key] = plugin = plugin if plugin and plugin.running else self._configure(forwarded)
            self._users[key] += 1
        try:
            yield plugin
        finally:
            with self._lock:
                self._users[key] -= 1
                for idle in [key for key in self._configured if not self._users[key]][:-IDLE_PROCESSES_KEPT]:
                    self._configured.pop(idle).stop()

    def _configure(self, forwarded: Mapping[str, Any]) -> Plugin:
        shape = named(block_shape(self.schema.provider.block), None)
        config = pack(to_terraform(shape, {**forwarded, "s3UsePathStyle": True, "maxRetries": 2}))
        plugin, self._spare = self._spare or self._start(), None
        try:
            plugin.checked("Configure", terraform_version="1.11.0", config=config)
        except ProviderError:
            plugin.stop()
            raise
        return plugin

    def _start(self) -> Plugin:
        return Plugin(self._layout.terraform_provider_aws, client_environment(self._layout))


def _forwarded(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that are passed on: the region and the tags.

    Credentials, endpoints and proxies would lead to AWS.
    """
    if not settings.get("region"):
        raise ProviderError("No AWS region: set aws:region in the stack file, or `region` on the provider")
    forwarded = {"region": settings["region"]}
    for key in ("defaultTags", "ignoreTags"):
        if value := settings.get(key):
            # The engine sends a provider's objects as JSON text.
            forwarded[key] = [json.loads(value) if isinstance(value, str) else value]
    return forwarded
