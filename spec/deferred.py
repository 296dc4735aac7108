"""Fields whose validators are built only for a stack file that has their key, so that `check` stays quick.

Otherwise pydantic builds the schema of every model that a file could hold, and again for each that is made by itself.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import core_schema


class BuiltOnUse:
    """Marks a field, as in `Annotated[SomeSpec, BuiltOnUse]`. It validates, and has a JSON Schema, as if unmarked."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, _handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        return _built_on_use(lambda: source)


class ImportedOnUse:
    """An annotation that stands for the one that `actual` returns, whose module need not be imported until then."""

    actual: ClassVar[Callable[[], Any]]

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, _handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        return _built_on_use(cls.actual)


def imported_on_use(actual: Callable[[], Any]) -> type[ImportedOnUse]:
    """An annotation that stands for the one that `actual` returns."""
    return type("ImportedOnUse", (ImportedOnUse,), {"actual": staticmethod(actual)})


def _built_on_use(annotation: Callable[[], Any]) -> core_schema.CoreSchema:
    @cache
    def adapter() -> TypeAdapter[Any]:
        actual = annotation()
        if hasattr(actual, "model_rebuild"):
            # The adapter then shares the model's own validator.
            actual.model_rebuild()
        return TypeAdapter(actual)

    def json_schema(_schema: Any, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        description = FieldInfo.from_annotation(annotation()).description
        # Only as a part of another schema does a model become a reference, and not a copy.
        schema: JsonSchemaValue = handler(core_schema.list_schema(adapter().core_schema))["items"]
        return schema | ({"description": description} if description else {})

    return core_schema.no_info_plain_validator_function(
        lambda value: adapter().validate_python(value), metadata={"pydantic_js_annotation_functions": [json_schema]}
    )
