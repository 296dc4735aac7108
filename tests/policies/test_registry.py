"""Which modules of rules are loaded for a cluster."""

from pathlib import Path

from gpuyard.policies import rules
from gpuyard.policies.registry import all_rules, rules_for
from gpuyard.spec.addons.catalog import ADDONS
from support.stacks import cluster


def test_each_module_of_addon_rules_is_named_after_an_addon():
    modules = {file.stem for file in (Path(rules.__file__).parent / "addons").glob("[a-z]*.py")}
    assert modules and modules <= {addon.field for addon in ADDONS.values()}


def test_an_addons_rules_run_only_where_it_is_used():
    without, using = (
        {rule.name for rule in rules_for(cluster("dev", {"services.kyverno": on}))} for on in (False, True)
    )
    assert using - without == {"signer"}


def test_a_module_that_is_loaded_for_one_cluster_does_not_run_for_another():
    assert "eks-support" in {rule.name for rule in all_rules()}
    assert "eks-support" not in {rule.name for rule in rules_for(cluster("onprem"))}
