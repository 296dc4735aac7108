"""The platform checks, which run after every pool's. Each module here but `base` defines one, as `CHECK`.

To add a check, add a module, and list its name in `spec.validation.PlatformCheck`. That list gives the order of the
checks, and the names that `validation.skip` accepts.
"""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import get_args

from gpuyard.kube.errors import ApiError
from gpuyard.spec import validation as spec
from gpuyard.validation.checks.base import Platform, PlatformCheck
from gpuyard.validation.evaluation import pass_or_fail, skipped
from gpuyard.validation.report import Check


def platform_checks() -> list[PlatformCheck]:
    """Every platform check, in the order in which they run."""
    order = get_args(get_args(spec.PlatformCheck)[0])
    modules = (each.name for each in pkgutil.iter_modules(__path__) if each.name != "base")
    return sorted((import_module(f"{__name__}.{name}").CHECK for name in modules), key=lambda c: order.index(c.name))


def validate_platform(platform: Platform) -> Iterator[Check]:
    """Runs each check that applies. An API error fails that check, and the others still run."""
    for check in platform_checks():
        if not check.applies(platform):
            continue
        if check.name in platform.plan.skip:
            yield skipped(check.name, None, [], "`validation.skip` leaves it out")
        elif platform.in_sandbox and not check.runs_in_sandbox:
            yield skipped(check.name, None, [])
        else:
            platform.say(f"running the {check.name} check")
            try:
                yield from check.run(platform)
            except ApiError as error:
                yield pass_or_fail(check.name, None, [], [str(error)])
