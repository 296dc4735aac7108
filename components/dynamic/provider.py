"""The base class of every dynamic provider."""

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypedDict, TypeVar, cast

from pulumi.dynamic import (
    CheckFailure,
    CheckResult,
    CreateResult,
    DiffResult,
    ReadResult,
    ResourceProvider,
    UpdateResult,
)

Outputs = Mapping[str, object]
Inputs = TypeVar("Inputs", bound=Outputs)


class KubeInputs(TypedDict, total=False):
    """The inputs that say which Kubernetes cluster a provider talks to. `KubeAccess.inputs` supplies them."""

    kubeconfig: str
    context: str


class Provider(ResourceProvider, Generic[Inputs]):
    """A dynamic provider whose inputs, with the outputs that it adds to them, are the TypedDict `Inputs`.

    Pulumi's untyped methods call the typed ones below, which a subclass overrides. By default a provider changes
    nothing, and saves its inputs as its outputs. Pulumi leaves out an input that is None and gives numbers as floats.
    In `on_check` and `has_changes`, a value that a preview does not know yet is a `pulumi.output.Unknown`.
    """

    # The pickle holds only the class's import path, so there is nothing in it to hide.
    serialize_as_secret_always = False

    id_key: ClassVar[str | None] = None
    """The output whose value becomes the resource's ID."""
    fixed_id: ClassVar[str]
    """The resource's ID, for a provider that has no `id_key`."""
    watched: ClassVar[tuple[str, ...]] = ()
    """The inputs whose change causes an update."""

    def on_check(self, old: Inputs | None, new: Inputs) -> CheckResult:
        """Accepts, adjusts or refuses the new inputs, in a preview too. `old` is the last inputs, or None at first."""
        return checked(new)

    def has_changes(self, old: Inputs, new: Inputs) -> bool | None:
        """Whether to update the resource, given its last outputs. None lets the engine compare all the inputs."""
        return any(old.get(key) != new.get(key) for key in self.watched)

    def on_create(self, new: Inputs) -> Outputs:
        """Creates the resource and returns its outputs."""
        return self.on_update(None, new)

    def on_update(self, old: Inputs | None, new: Inputs) -> Outputs:
        """Applies the new inputs and returns the outputs. `old` is the last outputs, or None during creation."""
        return new

    def on_refresh(self, old: Inputs) -> Outputs:
        """The last outputs, corrected to match what is live."""
        return old

    def on_delete(self, old: Inputs) -> None:
        """Deletes the resource, given its last outputs."""

    def check(self, _olds: dict[str, Any], news: dict[str, Any]) -> CheckResult:
        return self.on_check(cast(Inputs, _olds) or None, cast(Inputs, news))

    def diff(self, _id: str, _olds: dict[str, Any], _news: dict[str, Any]) -> DiffResult:
        return DiffResult(changes=self.has_changes(cast(Inputs, _olds), cast(Inputs, _news)))

    def create(self, props: dict[str, Any]) -> CreateResult:
        outputs: dict[str, Any] = dict(self.on_create(cast(Inputs, props)))
        return CreateResult(outputs[self.id_key] if self.id_key else self.fixed_id, outputs)

    def update(self, _id: str, _olds: dict[str, Any], _news: dict[str, Any]) -> UpdateResult:
        return UpdateResult(dict(self.on_update(cast(Inputs, _olds) or None, cast(Inputs, _news))))

    def read(self, id_: str, props: dict[str, Any]) -> ReadResult:
        return ReadResult(id_, dict(self.on_refresh(cast(Inputs, props))))

    def delete(self, _id: str, _props: dict[str, Any]) -> None:
        self.on_delete(cast(Inputs, _props))


def checked(inputs: Outputs, *problems: str | None, key: str = "") -> CheckResult:
    """A result for `on_check` that passes `inputs` on, and fails the input `key` for each problem that is not None."""
    return CheckResult(dict(inputs), [CheckFailure(key, problem) for problem in problems if problem])


def say(text: str) -> None:
    """Shows `text` in the output of `pulumi up`, which relays what a provider prints."""
    print(text, flush=True)
