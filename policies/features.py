"""Turns the features that a site declares unsupported into findings."""

import functools
from collections.abc import Callable, Iterator

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.findings import Severity
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.features import Feature

Uses = Iterator[tuple[Feature, str, dict[str, str]]]
"""Each use of a feature: the feature, the path of the key, and the placeholders for the site's reason and fix."""
Finder = Callable[[Cluster], Uses]


def feature_rule(name: str, severity: Severity = "error", *, one_site: bool = False) -> Callable[[Finder], Finder]:
    """Declares a rule from a function that finds uses of features. It reports those that the site does not support.

    In a file that names two sites, a use is reported if either refuses it. With `one_site` it is not, because the
    other site may be the one that is meant.
    """

    def register(finder: Finder) -> Finder:
        @functools.wraps(finder)
        def check(cluster: Cluster) -> Problems:
            if one_site and len(cluster.sites) > 1:
                return
            for feature, path, words in finder(cluster):
                for reason, fix in (site.unsupported[feature] for site in cluster.sites if feature in site.unsupported):
                    yield Problem(path, reason.format(**words), fix.format(**words))

        cluster_rule(name, severity)(check)
        return finder

    return register
