"""Types that are imported and built only for a stack file that has their key, so that `check` stays quick."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import core_schema


class Deferred:
    """A field's annotation that validates, and has the JSON Schema of, the one that `actual` returns."""

    actual: ClassVar[Callable[[], Any]]

    @classmethod
    @cache
    def _adapter(cls) -> TypeAdapter[Any]:
        return TypeAdapter(cls.actual())

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, _handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(lambda value: cls._adapter().validate_python(value))

    @classmethod
    def __get_pydantic_json_schema__(cls, _schema: Any, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        description = FieldInfo.from_annotation(cls.actual()).description
        return handler(cls._adapter().core_schema) | ({"description": description} if description else {})


def deferred(actual: Callable[[], Any]) -> type[Deferred]:
    """An annotation that stands for the one that `actual` returns."""
    return type("Deferred", (Deferred,), {"actual": staticmethod(actual)})
