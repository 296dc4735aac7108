"""The stack file's `security` section: the registries that teams may pull from, and GPU isolation."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, Field

from gpuyard.spec.base import Model, OneOrMore, refuse

_HOST = r"[a-z0-9*-]+(\.[a-z0-9*-]+)+(:\d+)?|[a-z0-9-]+:\d+|localhost"


def _registry(text: str) -> str:
    registry = text.strip().lower().removeprefix("https://").removesuffix("/*").rstrip("/")
    if not re.fullmatch(rf"\*|({_HOST})(/[a-z0-9._-]+)*", registry):
        refuse(
            "registry",
            f"{text!r} is not a registry.",
            "Write a host with an optional path and no tag, such as nvcr.io or docker.io/pytorch.",
        )
    return registry


def _some(registries: tuple[str, ...]) -> tuple[str, ...]:
    if not registries:
        refuse("registry", "With no registry, no team could run anything.", "Name one, or write * for all.")
    return registries


Registries = Annotated[tuple[Annotated[str, AfterValidator(_registry)], ...], OneOrMore, AfterValidator(_some)]


def trusted_pattern(registries: Iterable[str]) -> str:
    """A regular expression that matches the full name of any image from these registries."""
    patterns = (".*" if each == "*" else re.escape(each).replace(r"\*", "[a-z0-9-]+") for each in registries)
    # After a host, a colon would start a port, and so name another registry.
    return "^(" + "|".join(f"{each}{'[/:@]' if '/' in each else '/'}" for each in patterns) + ")"


def is_trusted(image: str, registries: Iterable[str]) -> bool:
    """Whether an image comes from one of the registries. A name without a host means Docker Hub."""
    has_host = re.match("([^/]*[.:A-Z][^/]*|localhost)/", image)
    full = image if has_host else f"docker.io/{'' if '/' in image else 'library/'}{image}"
    return bool(re.match(trusted_pattern(registries), full))


class SecuritySpec(Model):
    """Limits on what teams' pods may run and see."""

    registries: Registries = Field(
        (
            "*.dkr.ecr.*.amazonaws.com",
            "docker.io",
            "ghcr.io",
            "nvcr.io",
            "public.ecr.aws",
            "quay.io",
            "registry.k8s.io",
        ),
        description="Where teams' images may come from, besides `mirror.images`: hosts, each with an optional path. "
        "`*` stands for one part of a host's name, or alone for every registry.",
    )
    gpu_isolation: bool = Field(
        True,
        description="Makes NVIDIA's container toolkit ignore `NVIDIA_VISIBLE_DEVICES` in unprivileged containers, "
        "so that they see only the GPUs that they ask for. Switching it off does not undo the change on a node.",
    )
