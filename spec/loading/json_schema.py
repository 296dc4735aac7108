"""The JSON Schema of a stack file, for editors. It has the usual spellings; `check` takes more, and judges more."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from gpuyard.spec.cluster import ClusterSpec
from gpuyard.spec.loading.stack_file import KEY

_SAMPLES: tuple[Any, ...] = ("text", 1, True, ["text"], {"key": "text"})


def _expansions(validator: Callable[[Any], Any]) -> Iterator[tuple[Any, Any]]:
    """Shorthands are validators, which have no schema. What they make of a sample shows what they stand for."""
    for sample in _SAMPLES:
        with suppress(ValueError):
            if type(expanded := validator(sample)) is not type(sample):
                yield sample, expanded


class _WithShorthands(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        whole = super().function_before_schema(schema)
        if schema.get("json_schema_input_schema") or schema["function"]["type"] != "no-info":
            return whole
        short = []
        for sample, expanded in _expansions(schema["function"]["function"]):
            if expanded == [sample] and "items" in whole:
                short.append(whole["items"])
            elif isinstance(expanded, dict) and (fields := long_form(whole).get("properties")):
                # Where the sample fills several keys, as a count fills `min` and `max`, the last one stands for it.
                short += [fields[key] for key in fields if expanded.get(key) is sample][-1:]
        bare = [{key: each[key] for key in each if key not in ("default", "description")} for each in short]
        return {"anyOf": [*(each for at, each in enumerate(bare) if each not in bare[:at]), whole]} if bare else whole

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        whole = super().model_schema(schema)
        if "anyOf" in whole:
            # It holds only for the properties that stand beside it.
            long_form(whole)["additionalProperties"] = whole.pop("additionalProperties")
        return whole

    def get_default_value(self, schema: core_schema.WithDefaultSchema) -> Any:
        """A size is bytes in the model, and `100Gi` in a file."""
        default = super().get_default_value(schema)
        writer = schema["schema"].get("serialization", {}).get("function")
        return writer(default) if writer and isinstance(default, int | float) else default


def long_form(schema: JsonSchemaValue) -> JsonSchemaValue:
    """A model's schema without its shorthands."""
    return long_form(schema["anyOf"][-1]) if "anyOf" in schema else schema


def cluster_schema() -> JsonSchemaValue:
    """Of the value of `gpuyard:cluster`."""
    return ClusterSpec.model_json_schema(schema_generator=_WithShorthands)


def stack_file_schema() -> JsonSchemaValue:
    cluster = cluster_schema()
    definitions = cluster.pop("$defs")
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "A Pulumi stack file that declares a gpuyard cluster",
        "type": "object",
        "properties": {"config": {"type": "object", "properties": {KEY: cluster}, "required": [KEY]}},
        "required": ["config"],
        "$defs": definitions,
    }
