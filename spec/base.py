"""The base of every model, and the small types that they share."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, NoReturn, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator
from pydantic.alias_generators import to_camel, to_snake
from pydantic_core import PydanticCustomError

from gpuyard.spec.findings import suggest


class Model(BaseModel):
    """camelCase in a stack file, snake_case in Python; either is accepted in both."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        use_attribute_docstrings=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, value: Any) -> Any:
        if value is None:
            return {}
        if isinstance(value, dict):
            # An unknown key stays, to be refused: to YAML, `{retain:true}` is an unknown key that is empty.
            given = {key: item for key, item in value.items() if item is not None or not cls._has_key(key)}
            return {key: cls._not_a_number(key, item) for key, item in given.items()}
        return value

    @classmethod
    def _has_key(cls, key: Any) -> bool:
        return any(key in (name, field.alias) for name, field in cls.model_fields.items())

    @classmethod
    def _not_a_number(cls, key: str, item: Any) -> Any:
        """Python takes true for 1. As text, it is refused."""
        field = cls.model_fields.get(to_snake(str(key))) if isinstance(item, bool) else None
        return str(item).lower() if field and _is_number(field.annotation) else item


def _is_number(annotation: Any) -> bool:
    return annotation in (int, float) or any(map(_is_number, get_args(annotation)))


def refuse(rule: str, message: str, fix: str) -> NoReturn:
    """Fail a validator with all that a finding needs."""
    raise PydanticCustomError(rule, "{message}", {"message": message, "fix": fix})


def spelled(typed: str, valid: Iterable[str], rule: str, noun: str) -> str:
    """The one of `valid` that was typed, whatever its case."""
    names = {name.lower(): name for name in valid}
    if typed.strip().lower() not in names:
        refuse(rule, f"{typed!r} is not a known {noun}.", suggest(typed, names.values()))
    return names[typed.strip().lower()]


def shaped(rule: str, noun: str, pattern: str, example: str) -> AfterValidator:
    """A validator for an id or address that people paste: it strips spaces, and refuses text of another form."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text.strip(), re.ASCII):
            refuse(rule, f"{text!r} is not {noun}.", f"Write it like {example}.")
        return text.strip()

    return AfterValidator(check)


URL = r"https?://[^\s/]+(/\S*)?"


def _link(url: str) -> str:
    # Links go into alerts' annotations, which Prometheus expands as templates.
    if not re.fullmatch(URL, url) or re.search(r"[{}#]", url):
        refuse("url", f"{url!r} is not an address to link to.", "Start it with https://, and leave out `#` and braces.")
    return url.rstrip("/")


Link = Annotated[str, AfterValidator(_link)]


def _dns_label(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,28}[a-z0-9])?", name):
        refuse(
            "name",
            f"{name!r} cannot be a name: it becomes part of the names of Kubernetes and AWS objects.",
            "Use at most 30 lower-case letters, digits and inner hyphens.",
        )
    return name


Name = Annotated[str, AfterValidator(_dns_label)]

AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
"""For a `Literal` of lower-case words."""

OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
"""For a list that is often of one."""
