"""Platform services. `service.Service` is the mechanism, and each service is a module named after its key."""

import importlib
from typing import Any

from gpuyard.components.services.service import Platform, Service
from gpuyard.spec.services import ServicesSpec

__all__ = ["Platform", "Service", "service_classes"]


def service_classes(spec: ServicesSpec) -> dict[str, type[Service[Any]]]:
    """Of the built-in services that are on. The others are never imported, and some import pulumi_aws."""
    return {
        key: getattr(importlib.import_module(f"gpuyard.components.addons.{key}"), key.title().replace("_", ""))
        for key in spec.enabled
    }
