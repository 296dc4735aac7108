"""The TypedDicts that describe the providers' inputs. Pulumi passes plain dicts, so mypy cannot compare the two."""

import importlib
import pkgutil
from typing import get_args, get_type_hints

import pytest

from gpuyard.components import dynamic
from gpuyard.components.dynamic.provider import Provider
from support.rendering import rendered

PREFIX = "pulumi-python:dynamic/gpuyard:"


def declared_keys():
    """The keys of each provider's TypedDict, by the last part of its resource's type token."""
    keys = {}
    for found in pkgutil.iter_modules(dynamic.__path__):
        for name, cls in vars(importlib.import_module(f"{dynamic.__name__}.{found.name}")).items():
            if isinstance(cls, type) and issubclass(cls, Provider) and (cls.id_key or hasattr(cls, "fixed_id")):
                (inputs,) = get_args(cls.__orig_bases__[0])
                keys[name.removesuffix("Provider")] = cls, set(get_type_hints(inputs))
    return keys


def test_a_provider_watches_and_takes_its_id_from_keys_that_it_has():
    providers = declared_keys()
    assert "Cordon" in providers
    for provider, keys in providers.values():
        assert {*provider.watched, provider.id_key} - {None} <= keys, provider


@pytest.mark.parametrize("stack", ["prod", "onprem"])
def test_every_input_that_a_stack_gives_a_provider_is_in_its_type(stack):
    providers = declared_keys()
    resources = [each for each in rendered(stack) if each["type"].startswith(PREFIX)]
    assert resources
    for resource in resources:
        _, keys = providers[resource["type"].removeprefix(PREFIX)]
        assert resource["inputs"].keys() <= keys, resource["type"]
