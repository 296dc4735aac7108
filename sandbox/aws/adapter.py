"""The Pulumi `aws` provider: each call is translated for the real Terraform provider, which pulumi-aws wraps."""

import base64
import importlib.metadata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from google.protobuf import empty_pb2
from pulumi.runtime.proto import provider_pb2

from gpuyard.sandbox.aws import bridge, sdk
from gpuyard.sandbox.aws.plugins import Plugins
from gpuyard.sandbox.aws.shapes import Shape, proposed, same, to_pulumi, to_terraform
from gpuyard.sandbox.aws.terraform import Plugin, errors, pack, unpack
from gpuyard.sandbox.engine_values import UNKNOWN, conceal, from_struct, reveal, to_struct, urn_name, urn_type
from gpuyard.sandbox.provider import PartialFailure, Provider, ProviderError

# The Terraform provider's private bytes, kept among a resource's outputs.
PRIVATE = "__meta"
ENGINE_SETTINGS = {"version", "pluginDownloadURL"}

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Type:
    """One Terraform resource type, on a configured provider."""

    plugin: Plugin
    name: str
    shape: Shape

    def terraform(self, values: Values | None) -> Any:
        """Pulumi's values in Terraform's form."""
        return to_terraform(self.shape, reveal(values))

    def outputs(self, state: Any, private: bytes, inputs: Values) -> Any:
        """Terraform's state as Pulumi's outputs, which are secret wherever `inputs` are."""
        secrets = {**inputs, "tagsAll": inputs.get("tags")}
        return {**conceal(to_pulumi(self.shape, state), secrets), PRIVATE: base64.b64encode(private).decode()}

    def plan(self, olds: Values | None, news: Values | None) -> Any:
        """Terraform's plan for going from the outputs `olds` to the inputs `news`."""
        prior, config = self.terraform(olds), self.terraform(news)
        return self.plugin.checked(
            "PlanResourceChange",
            type_name=self.name,
            prior_state=pack(prior),
            proposed_new_state=pack(proposed(self.shape, prior, config)),
            config=pack(config),
            prior_private=_private(olds),
        )

    def change(self, olds: Values | None, news: Values, preview: bool) -> Any:
        """Creates the resource, or updates it if it has `olds`, and returns its outputs."""
        plan = self.plan(olds, news)
        if preview:
            return self.outputs(unpack(plan.planned_state), b"", news)
        applied = self.plugin.call(
            "ApplyResourceChange",
            type_name=self.name,
            prior_state=pack(self.terraform(olds)),
            planned_state=plan.planned_state,
            config=pack(self.terraform(news)),
            planned_private=plan.planned_private,
            planned_identity=plan.planned_identity if plan.HasField("planned_identity") else None,
        )
        state, problems = unpack(applied.new_state), "\n".join(errors(applied))
        if state is None:
            raise ProviderError(problems)
        outputs = self.outputs(state, applied.private, news)
        if problems and olds is None:
            raise PartialFailure(problems, _id(outputs), outputs, news)
        if problems:
            raise ProviderError(problems)
        return outputs


class AwsProvider(Provider):
    """Answers each call of Pulumi's engine with the matching calls of Terraform's plugin protocol."""

    def __init__(self, plugins: Plugins) -> None:
        super().__init__(importlib.metadata.version("pulumi_aws"))
        self._plugins = plugins

    def CheckConfig(self, request: Any, context: Any) -> Any:
        unknown = set(request.news) - sdk.provider_settings() - ENGINE_SETTINGS
        reasons = [f"the aws provider has no setting {key}" for key in sorted(unknown) if not key.startswith("__")]
        return provider_pb2.CheckResponse(inputs=request.news, failures=_failures(reasons))

    def DiffConfig(self, request: Any, context: Any) -> Any:
        olds, news = from_struct(request.old_inputs or request.olds), from_struct(request.news)
        changed = sorted(key for key in olds.keys() | news.keys() if olds.get(key) != news.get(key))
        return _diff({key: key == "region" for key in changed if not key.startswith("__")})

    def Check(self, request: Any, context: Any) -> Any:
        with self._type(urn_type(request.urn), context) as kind:
            news, olds = from_struct(request.news), from_struct(request.olds)
            inputs = bridge.with_defaults(kind.name, kind.shape, urn_name(request.urn), news, olds, request.randomSeed)
            config = pack(kind.terraform(inputs))
            problems = errors(kind.plugin.call("ValidateResourceTypeConfig", type_name=kind.name, config=config))
        return provider_pb2.CheckResponse(inputs=to_struct(inputs), failures=_failures(problems))

    def Diff(self, request: Any, context: Any) -> Any:
        olds, news = _olds_and_news(request)
        with self._type(urn_type(request.urn), context) as kind:
            plan = kind.plan(olds, news)
        prior, planned = kind.terraform(olds), unpack(plan.planned_state)
        forcing = {path.steps[0].attribute_name for path in plan.requires_replace}
        changed = {
            name: field for name, field in kind.shape.fields.items() if not same(field, prior[name], planned[name])
        }
        # What merely has to be computed anew is an effect of the change, and not worth showing beside its cause.
        causes = {name: field for name, field in changed.items() if field.name in news or planned[name] is not UNKNOWN}
        if (forcing & changed.keys()) and not (forcing & causes.keys()):
            causes = changed
        response = _diff({field.name: name in forcing for name, field in (causes or changed).items()})
        response.deleteBeforeReplace = bridge.deletes_before_replacing(kind.name, kind.shape, news)
        return response

    def Create(self, request: Any, context: Any) -> Any:
        with self._type(urn_type(request.urn), context) as kind:
            outputs = kind.change(None, from_struct(request.properties), request.preview)
        return provider_pb2.CreateResponse(id="" if request.preview else _id(outputs), properties=to_struct(outputs))

    def Update(self, request: Any, context: Any) -> Any:
        with self._type(urn_type(request.urn), context) as kind:
            outputs = kind.change(*_olds_and_news(request), request.preview)
        return provider_pb2.UpdateResponse(properties=to_struct(outputs))

    def Delete(self, request: Any, context: Any) -> Any:
        olds = from_struct(request.properties)
        with self._type(urn_type(request.urn), context) as kind:
            kind.plugin.checked(
                "ApplyResourceChange",
                type_name=kind.name,
                prior_state=pack(kind.terraform(olds)),
                planned_state=pack(None),
                config=pack(None),
                planned_private=_private(olds),
            )
        return empty_pb2.Empty()

    def Read(self, request: Any, context: Any) -> Any:
        olds, inputs = from_struct(request.properties), from_struct(request.inputs)
        is_refresh = PRIVATE in olds
        with self._type(urn_type(request.urn), context) as kind:
            if is_refresh:
                current, private = pack(kind.terraform(olds)), _private(olds)
            else:
                found = kind.plugin.checked("ImportResourceState", type_name=kind.name, id=request.id)
                current, private = found.imported_resources[0].state, found.imported_resources[0].private
            read = kind.plugin.checked("ReadResource", type_name=kind.name, current_state=current, private=private)
        if (state := unpack(read.new_state)) is None:
            return provider_pb2.ReadResponse()
        outputs = kind.outputs(state, read.private, inputs)
        if not is_refresh:
            settable = {field.name for field in kind.shape.fields.values() if field.settable} - {"id", "tagsAll"}
            inputs = {key: value for key, value in outputs.items() if key in settable and value}
        return provider_pb2.ReadResponse(id=_id(outputs), properties=to_struct(outputs), inputs=to_struct(inputs))

    def Invoke(self, request: Any, context: Any) -> Any:
        with self._type(request.tok, context) as kind:
            config = pack(kind.terraform(from_struct(request.args)))
            kind.plugin.checked("ValidateDataSourceConfig", type_name=kind.name, config=config)
            state = unpack(kind.plugin.checked("ReadDataSource", type_name=kind.name, config=config).state)
        return provider_pb2.InvokeResponse(**{"return": to_struct(reveal(to_pulumi(kind.shape, state)))})

    @contextmanager
    def _type(self, token: str, context: Any) -> Iterator[Type]:
        with self._plugins.configured(self.configuration(context)) as plugin:
            yield Type(plugin, *self._plugins.shape(token))


def _olds_and_news(request: Any) -> tuple[Values, Values]:
    olds = from_struct(request.olds)
    return olds, bridge.ignoring(list(request.ignoreChanges), from_struct(request.news), olds)


def _diff(replaces_by_key: Mapping[str, bool]) -> Any:
    kinds = provider_pb2.PropertyDiff
    return provider_pb2.DiffResponse(
        changes=provider_pb2.DiffResponse.DIFF_SOME if replaces_by_key else provider_pb2.DiffResponse.DIFF_NONE,
        diffs=list(replaces_by_key),
        replaces=[key for key, replaces in replaces_by_key.items() if replaces],
        detailedDiff={
            key: kinds(kind=kinds.UPDATE_REPLACE if replaces else kinds.UPDATE)
            for key, replaces in replaces_by_key.items()
        },
        hasDetailedDiff=True,
    )


def _failures(reasons: list[str]) -> list[Any]:
    return [provider_pb2.CheckFailure(reason=reason) for reason in reasons]


def _private(outputs: Values | None) -> bytes:
    return base64.b64decode(reveal((outputs or {}).get(PRIVATE, "")))


def _id(outputs: Values) -> str:
    # A few newer Terraform types have no id of their own.
    return str(reveal(outputs.get("id") or outputs.get("arn") or "missing ID"))
