"""Logs in as a member of a team, with the kubeconfig that `gpuyard kubeconfig` printed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from http import HTTPStatus
from typing import NamedTuple

from gpuyard.kube.errors import ApiError
from gpuyard.kube.kubeconfig import Context, kubeconfig_paths, user_contexts
from gpuyard.kube.user_client import UserClient
from gpuyard.operations.errors import ArgumentError, OperationError


class TeamSession(NamedTuple):
    """A connection to a cluster, and the team on whose behalf it is used."""

    kube: UserClient
    team: str
    context: str


def defaults(context: str | None, team: str | None) -> tuple[str | None, str | None]:
    """The context and the team, with what was not given taken from the user's kubeconfig if it is there."""
    try:
        chosen = _choose(*user_contexts(), context, team)
    except ApiError as error:
        raise OperationError(str(error)) from error
    return (chosen.name, team or chosen.namespace) if chosen else (context, team)


@contextmanager
def logged_in(context: str | None, team: str | None) -> Iterator[tuple[UserClient, Context]]:
    """Yields a client and its context. A request that fails inside the block raises `OperationError`."""
    if team is not None and not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", team):
        raise ArgumentError("team", f"{team!r} cannot be a team's name, which has only a-z, 0-9 and hyphens.")
    try:
        contexts, current = user_contexts()
        if not (chosen := _choose(contexts, current, context, team)):
            raise ArgumentError("context", _no_context(contexts, context))
        yield UserClient(chosen), chosen
    except ApiError as error:
        raise OperationError(_explained(error)) from error


@contextmanager
def team_session(context: str | None, team: str | None) -> Iterator[TeamSession]:
    """Like `logged_in`, for a command that needs a team."""
    with logged_in(context, team) as (kube, chosen):
        if not (team := team or chosen.namespace):
            raise ArgumentError("team", f"The context {chosen.name} names no team. Give this, or set GPUYARD_TEAM.")
        yield TeamSession(kube, team, chosen.name)


def _printed_by_gpuyard(contexts: dict[str, Context]) -> list[Context]:
    return [each for each in contexts.values() if each.is_a_teams]


def _choose(contexts: dict[str, Context], current: str | None, context: str | None, team: str | None) -> Context | None:
    """The context to use. Only one that gpuyard printed is taken unasked: another may point at any cluster."""
    if context:
        return contexts.get(context)
    ours = _printed_by_gpuyard(contexts)
    if present := next((each for each in ours if each.name == current), None):
        return contexts.get(f"{present.cluster_name}.{team}", present)
    suitable = [each for each in ours if team in (None, each.namespace)]
    return suitable[0] if len(suitable) == 1 else None


def _no_context(contexts: dict[str, Context], context: str | None) -> str:
    paths = kubeconfig_paths()
    if not contexts:
        return f"There is no kubeconfig at {paths}. Set KUBECONFIG to the file that `gpuyard kubeconfig` printed."
    names = get_close_matches(context or "", contexts) or [each.name for each in _printed_by_gpuyard(contexts)]
    choice = f"Give one of {', '.join(names or contexts)}"
    if context:
        return f"{paths} has no context {context}. {choice}."
    return f"`gpuyard kubeconfig` did not print the current context of {paths}. {choice}, or set GPUYARD_CONTEXT."


def _explained(error: ApiError) -> str:
    if error.status == HTTPStatus.UNAUTHORIZED:
        return "The cluster does not accept your login. Log in again, or ask for a new kubeconfig."
    if error.status == HTTPStatus.FORBIDDEN and " cannot " in str(error):
        return f"Your role does not allow this: {error}"
    return str(error)
