"""The rule on `waivers`."""

from gpuyard.policies.registry import Problem, Problems, all_rules, cluster_rule, rules_for, severities
from gpuyard.policies.waivers import WAIVABLE_ERRORS
from gpuyard.spec.findings import nearest
from gpuyard.spec.resolved import Cluster


@cluster_rule("waiver")
def waivers_name_warnings(cluster: Cluster) -> Problems:
    """A waiver gives a reason, and names a rule that warns, estimates a model's needs, or finds a conflict."""
    for rule, reason in sorted(cluster.spec.waivers.items()):
        known, path = severities(rules_for(cluster)), f"waivers.{rule}"
        if "warning" not in known.get(rule, ()):
            # The waiver may name a rule that this cluster has not loaded. Loading all is slow, so it is done only now.
            known = severities(all_rules())
        if rule not in known:
            near = nearest(rule, (name for name in known if "warning" in known[name] or name in WAIVABLE_ERRORS))
            fix = f"Did you mean {near}?" if near else "Use the name that the warning shows."
            yield Problem(path, f"There is no rule {rule!r}.", fix)
        elif "warning" not in known[rule] and rule not in WAIVABLE_ERRORS:
            yield Problem(
                path, f"{rule} finds errors, and only warnings and estimates can be waived.", "Correct what it finds."
            )
        elif not reason.strip():
            yield Problem(
                path, "This waiver has no reason.", "Say why the warning does not apply, for the next reader."
            )
