"""The `operators` and `services` sections of a stack file. Their keys come from the add-ons' records."""

from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, create_model

from gpuyard.spec.addons.catalog import ADDONS
from gpuyard.spec.addons.custom import CustomSpec
from gpuyard.spec.addons.record import Switch
from gpuyard.spec.base import Model, Name

Settings = TypeVar("Settings", bound=Model)

_WORDS: dict[str, Any] = {"true": {}, "yes": {}, "on": {}, "false": None, "no": None, "off": None}
_OnOrOff = BeforeValidator(
    lambda value: _WORDS.get(str(value).lower(), value) if isinstance(value, bool | str) else value
)


class _Section(Model):
    def find(self, kind: type[Settings]) -> Settings | None:
        """The settings of the add-on whose model is `kind`, or None if that add-on is off."""
        return next((value for _, value in self if isinstance(value, kind)), None)


def _switches(section: str) -> type[_Section]:
    """A model with a key for each add-on whose switch is in `section`."""
    fields: dict[str, Any] = {}
    for addon in ADDONS.values():
        if isinstance(switch := addon.when, Switch) and switch.section == section:
            kind = Annotated[switch.settings | None, _OnOrOff] if switch.settings else bool
            fields[addon.field] = (kind, Field(None if switch.settings else False, description=switch.description))
    return create_model(f"_{section.title()}", __base__=_Section, __module__=__name__, **fields)


if TYPE_CHECKING:
    _Operators = _Section
    _Services = _Section
else:
    _Operators, _Services = _switches("operators"), _switches("services")


class OperatorsSpec(_Operators):
    pass


class ServicesSpec(_Services):
    custom: dict[Name, CustomSpec] = Field({}, description="Helm charts of your own, by name.")
