"""The JSON Schema of a stack file, for editors. `check` accepts more spellings than it does, and applies more rules."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from gpuyard.spec.cluster import ClusterSpec
from gpuyard.spec.loading.stack_file import KEY

_SAMPLES: tuple[Any, ...] = ("text", 1, True, ["text"], {"key": "text"})


def _expansions(validator: Callable[[Any], Any]) -> Iterator[tuple[Any, Any]]:
    """Each sample that a shorthand's validator accepts, with its expansion. A validator has no schema to read."""
    for sample in _SAMPLES:
        with suppress(ValueError):
            if type(expanded := validator(sample)) is not type(sample):
                yield sample, expanded


class _WithShorthands(GenerateJsonSchema):
    """A schema generator that also allows each model's shorthands, such as a count for `{min, max}`."""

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
            # `additionalProperties` applies only to the `properties` in the same schema object.
            long_form(whole)["additionalProperties"] = whole.pop("additionalProperties")
        return whole

    def get_default_value(self, schema: core_schema.WithDefaultSchema) -> Any:
        """A default as a file would write it: a size is bytes in the model, and `100Gi` in a file."""
        default = super().get_default_value(schema)
        writer = schema["schema"].get("serialization", {}).get("function")
        return writer(default) if writer and isinstance(default, int | float) else default


def long_form(schema: JsonSchemaValue) -> JsonSchemaValue:
    """A model's schema without its shorthands."""
    return long_form(schema["anyOf"][-1]) if "anyOf" in schema else schema


def cluster_schema() -> JsonSchemaValue:
    """The JSON Schema of the value of `gpuyard:cluster`."""
    return ClusterSpec.model_json_schema(schema_generator=_WithShorthands)


def stack_file_schema() -> JsonSchemaValue:
    """The JSON Schema of a whole stack file."""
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
