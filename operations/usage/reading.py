"""Reads one month of usage: an administrator from the ledger, and a team's member from the team's copy."""

import re
from http import HTTPStatus

from gpuyard.agent import ledger
from gpuyard.agent.ledger import LEDGER_LABEL, LEDGERS, MONTHS_KEPT, TEAM_COPY, Month, stored_month
from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.kube.kubeconfig import Context
from gpuyard.operations.errors import ArgumentError, OperationError
from gpuyard.spec.names import AGENT, TEAM_LABEL


def chosen_month(text: str | None, now: float) -> str:
    """The month that `--month` names, as YYYY-MM. By default it is the present one."""
    present = ledger.month_of(now)
    if text is None:
        return present
    match = re.fullmatch(r"(\d{4})-(0?[1-9]|1[0-2])", text.strip(), re.ASCII)
    if not match:
        raise ArgumentError(
            "month", f"{text!r} is not a month. Write the year and the month's number, as in {present}."
        )
    month, oldest = f"{match[1]}-{match[2]:0>2}", ledger.months_later(present, 1 - MONTHS_KEPT)
    if month > present:
        raise ArgumentError("month", f"{month} has not begun. In UTC it is now {present}.")
    if month < oldest:
        raise ArgumentError("month", f"{month} is more than {MONTHS_KEPT - 1} months ago. The oldest is {oldest}.")
    return month


def read_month(kube: KubeClient, context: Context, team: str | None, month: str) -> tuple[Month, str | None]:
    """The month, and the team to which it is limited. With no team and no team's kubeconfig, it has all teams."""
    if not team and context.is_a_teams:
        team = context.namespace
    try:
        try:
            return _from_ledger(kube, team, month), team
        except ApiError as error:
            if error.status != HTTPStatus.FORBIDDEN:
                raise
        if not (team := team or context.namespace):
            raise ArgumentError("team", "Only an administrator may read the usage of all teams. Name yours.")
        return _from_copy(kube, team, month), team
    except ValueError as error:
        raise OperationError(str(error)) from error


def _from_ledger(kube: KubeClient, team: str | None, month: str) -> Month:
    stored = kube.find(f"{LEDGERS}/{ledger.ledger_name(month)}")
    if not (found := stored and stored_month(stored, month)):
        others = kube.items(LEDGERS, labelSelector=LEDGER_LABEL)
        raise _nothing(month, [each["metadata"]["labels"][LEDGER_LABEL] for each in others])
    if team and team not in found.rows:
        namespace = kube.find(f"/api/v1/namespaces/{team}")
        if not namespace or TEAM_LABEL not in namespace["metadata"].get("labels", {}):
            raise ArgumentError("team", f"There is no team {team}, and {month} has no usage under that name.")
    return found.of_team(team) if team else found


def _from_copy(kube: KubeClient, team: str, month: str) -> Month:
    try:
        stored = kube.find(f"/api/v1/namespaces/{team}/configmaps/{TEAM_COPY}") or {}
    except ApiError as error:
        if error.status == HTTPStatus.FORBIDDEN:
            raise OperationError(f"You have no role in a team called {team}, so you may not read its usage.") from None
        raise
    if not (found := stored_month(stored, month)):
        raise _nothing(month, list(stored.get("binaryData") or {}))
    return found


def _nothing(month: str, recorded: list[str]) -> OperationError:
    if recorded:
        return OperationError(f"No usage was recorded in {month}. There are records of {', '.join(sorted(recorded))}.")
    return OperationError(
        "No usage has been recorded yet. The first figures come a few minutes after `pulumi up` has installed "
        f"gpuyard's agent. If they do not, an administrator should look at the pod in the namespace {AGENT}."
    )
