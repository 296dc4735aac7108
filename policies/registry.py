"""How a preflight rule is declared. Every module of `gpuyard.policies.rules` is found by itself.

    @pool_rule("spot-fabric", "warning")
    def spot_on_a_fabric(pool: Pool) -> Problems:
        '''One interruption stops a job on all of its nodes.'''
        if pool.fabric and ...:
            yield Problem("capacity", "What is wrong, and why it matters.", "What to write instead.")

The docstring becomes the rule's entry in docs/rules.md. Several functions may share a rule's name and severity.
"""

import importlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gpuyard.policies.built_in import ONLINE, READING
from gpuyard.spec.findings import Finding, Severity
from gpuyard.spec.resolved import Cluster, Pool, Team, resolve

Subject = TypeVar("Subject", Cluster, Pool, Team)


class Problem(NamedTuple):
    path: str
    """Dotted and in camelCase, below the rule's subject: `pools.NAME`, `teams.NAME` or the cluster. May be empty."""
    message: str
    fix: str


Problems = Iterator[Problem]
Check = Callable[[Subject], Iterable[Problem]]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    subject: type
    check: Callable[[Any], Iterable[Problem]]


_RULES: list[Rule] = []


def _declare(subject: type[Subject], name: str, severity: Severity) -> Callable[[Check[Subject]], Check[Subject]]:
    def register(check: Check[Subject]) -> Check[Subject]:
        _RULES.append(Rule(name, severity, subject, check))
        return check

    return register


def cluster_rule(name: str, severity: Severity = "error") -> Callable[[Check[Cluster]], Check[Cluster]]:
    return _declare(Cluster, name, severity)


def pool_rule(name: str, severity: Severity = "error") -> Callable[[Check[Pool]], Check[Pool]]:
    return _declare(Pool, name, severity)


def team_rule(name: str, severity: Severity = "error") -> Callable[[Check[Team]], Check[Team]]:
    return _declare(Team, name, severity)


@cache
def all_rules() -> list[Rule]:
    folder = Path(__file__).parent / "rules"
    for file in sorted(folder.rglob("[a-z]*.py")):
        importlib.import_module(".".join(("gpuyard.policies.rules", *file.relative_to(folder).with_suffix("").parts)))
    return _RULES


@cache
def severities() -> dict[str, set[Severity]]:
    """What each rule can find."""
    known = {name: set(kinds) for name, (kinds, _) in (READING | ONLINE).items()}
    for rule in all_rules():
        known.setdefault(rule.name, set()).add(rule.severity)
    return known


def findings_for(subject: Cluster | Pool | Team) -> list[Finding]:
    """What the rules find in `subject`, and in a cluster's pools and teams."""
    prefix = {Cluster: "", Pool: f"pools.{subject.name}", Team: f"teams.{subject.name}"}[type(subject)]
    complete = _with_zones(subject) if isinstance(subject, Cluster) else subject
    findings = [
        Finding(rule.name, rule.severity, f"{prefix}.{path}".strip("."), message, fix or "Correct it, or remove it.")
        for rule in all_rules()
        if isinstance(subject, rule.subject)
        for path, message, fix in rule.check(subject if rule.name == "zones" else complete)
    ]
    if isinstance(subject, Cluster):
        parts: list[Pool | Team] = [*subject.pools.values(), *subject.teams.values()]
        findings += [finding for part in parts for finding in findings_for(part)]
    return findings


def _with_zones(cluster: Cluster) -> Cluster:
    """Only the rule `zones` sees an EKS cluster that has none. The others get likely ones, and can rely on them."""
    if not (eks := cluster.spec.eks) or eks.zones:
        return cluster
    parts = (*cluster.spec.pools.values(), *cluster.spec.storage.values())
    named = sorted({zone for part in parts if (zone := getattr(part, "zone", None))})
    region = cluster.region or "us-west-2"
    zones = tuple(dict.fromkeys((f"{region}a", f"{region}b", *named)))
    return resolve(
        cluster.spec.model_copy(update={"eks": eks.model_copy(update={"zones": zones})}),
        cluster.region,
        cluster.own_addons,
    )
