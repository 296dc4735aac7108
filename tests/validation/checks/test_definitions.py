"""Which platform checks exist, and how the loop that runs them treats each."""

from types import SimpleNamespace
from typing import get_args

from gpuyard.kube.errors import ApiError
from gpuyard.spec.validation import PlatformCheck as CheckName
from gpuyard.validation import checks
from gpuyard.validation.checks.base import PlatformCheck
from gpuyard.validation.report import Check


def test_each_name_that_a_stack_file_may_skip_has_one_module():
    assert tuple(check.name for check in checks.platform_checks()) == get_args(get_args(CheckName)[0])


def test_a_check_runs_only_where_it_applies_and_an_api_error_fails_only_that_check(monkeypatch):
    def define(name, applies=True, runs_in_sandbox=True, error=None):
        def run(platform):
            if error:
                raise ApiError(error)
            yield Check(check=name, status="passed")

        return PlatformCheck(name, lambda platform: applies, run, runs_in_sandbox)

    defined = [
        define("absent", applies=False),
        define("unwanted"),
        define("needs-containers", runs_in_sandbox=False),
        define("broken", error="forbidden"),
        define("fine"),
    ]
    monkeypatch.setattr(checks, "platform_checks", lambda: defined)
    platform = SimpleNamespace(plan=SimpleNamespace(skip=["unwanted"]), in_sandbox=True, say=print)
    assert [(each.check, each.status, each.reason) for each in checks.validate_platform(platform)] == [
        ("unwanted", "skipped", "`validation.skip` leaves it out"),
        ("needs-containers", "skipped", "simulated nodes cannot show this"),
        ("broken", "failed", "forbidden"),
        ("fine", "passed", None),
    ]
