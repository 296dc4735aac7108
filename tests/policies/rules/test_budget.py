import pytest

from gpuyard.cli import plan_display
from gpuyard.operations.plan.document import document
from gpuyard.policies.registry import findings_for
from support.stacks import cluster

LUSTRE = {"kind": "lustre", "size": "48000Gi", "throughput": 1000, "zone": "us-west-2a"}
IN_VIRGINIA = {"eks.zones": ["us-east-1a", "us-east-1b"]}


def findings(edits):
    return [each for each in findings_for(cluster("dev", edits)) if each.rule.startswith(("budget", "price"))]


def monthly(edits, stack="dev"):
    charges = document(cluster(stack, edits))["charges"]
    return {each["name"]: (each["idle"]["monthly"], each["peak"]["monthly"]) for each in charges if each["peak"]}


def test_a_large_file_system_breaks_a_budget_that_the_nodes_keep():
    assert "budget" not in {each.rule for each in findings({"budget": 20000})}
    (error,) = (each for each in findings({"budget": 20000, "storage.big": LUSTRE}) if each.severity == "error")
    assert "storage.big costs the most, at $28,800.00" in error.fix


def test_what_is_billed_by_use_is_a_finding_until_it_has_a_price():
    edits = IN_VIRGINIA | {"budget": 20000}
    assert [(each.rule, each.path) for each in findings(edits)] == [("budget-unpriced", "storage.datasets")] * 2
    assert findings(edits | {"prices": {"storage.datasets": 1, "storage.datasets.backups": 0.2}}) == []
    expensive = findings(edits | {"prices": {"storage.datasets": 20, "storage.datasets.backups": 0}})
    assert [each.rule for each in expensive] == ["budget"]


def test_a_budget_in_another_region_is_a_finding_until_pools_and_stores_have_its_prices():
    edits = {"budget": 50000, "storage": {"datasets": LUSTRE}}
    prices = {"train": 3, "notebooks": 1, "serve": 9, "system": 0.3}
    (finding,) = findings(edits | {"prices": prices})
    assert finding.message.startswith("The budget cannot be checked in us-west-2: it counts storage.datasets at")
    assert findings(edits | {"prices": prices | {"storage.datasets": 50}}) == []


def test_a_misspelt_charge_is_named():
    (finding,) = findings({"prices": {"storage.dataset": 1}})
    assert "storage.datasets" in finding.fix


def test_each_fixed_charge_has_its_list_price():
    edits = {"storage.big": LUSTRE | {"backup": True}, "services.mlflow": {"multiAz": True}}
    assert monthly(edits) == {
        "eks.cluster": (73, 73),
        "eks.nat": (73, 73),
        # 4 or 5 GPU nodes at 200 x 0.08 + 375 x 0.04, and 2 system nodes at 100 x 0.08.
        "eks.disks": (140, 171),
        "monitoring.volume": (8, 8),
        # Twice 730 x 0.065 + 20 x 0.115.
        "services.mlflow": (99.5, 99.5),
        "storage.big": (28800, 28800),
        "storage.big.backups": (0, 2400),
    }


def test_the_plan_gives_the_rate_of_a_file_system_and_of_its_backups():
    text = plan_display.markdown(document(cluster("dev")))
    assert "| storage.datasets (EFS) | $0.300 a GiB-month | by use |" in text
    assert "| storage.datasets.backups (Backups) | $0.050 a GiB-month | by use |" in text


@pytest.mark.parametrize(("day", "fee"), [("2026-12-01", 73), ("2026-12-02", 438)])
def test_the_control_plane_costs_more_once_standard_support_has_ended(monkeypatch, day, fee):
    monkeypatch.setenv("GPUYARD_TODAY", day)
    assert monthly({"eks.version": "1.34"})["eks.cluster"] == (fee, fee)


@pytest.mark.parametrize(
    ("first", "second", "instances"),
    [({"min": 0, "max": 4}, {"min": 0, "max": 4}, 4), (2, 2, 4), ({"min": 1, "max": 3}, {"min": 1, "max": 4}, 4)],
)
def test_a_reservation_that_two_pools_share_is_billed_once(first, second, instances):
    pool = {"instanceType": "p5.48xlarge", "zone": "us-west-2a", "capacity": {"reservation": "cr-0123456789abcdef0"}}
    pools = {"a": pool | {"nodes": first}, "b": pool | {"nodes": second}}
    a, b, _ = document(cluster("dev", {"pools": pools, "teams": None}))["pools"]
    for load in ("idle", "peak"):
        assert a[load]["hourly"] + b[load]["hourly"] == pytest.approx(instances * 55.04)


def test_the_budget_counts_every_pool_at_its_maximum_at_the_users_prices():
    # 2 x 10 + 2 x 1 + 1 x 4, 2 x 0.5 for the system pool and 5 for the charges: 32 an hour, and 23,360 a month.
    prices = {"train": 10, "g6.8xlarge": 99, "G6.xlarge": 1, "p5.4xlarge": 4, "system": 0.5}
    prices |= dict.fromkeys(["eks.cluster", "eks.nat", "eks.disks", "monitoring.volume", "storage.datasets"], 1)
    prices["storage.datasets.backups"] = 0
    assert findings({"prices": prices, "budget": {"hourly": 32, "monthly": 23360}}) == []
    for budget in ({"hourly": 31.99}, 23359):
        assert [each.rule for each in findings({"prices": prices, "budget": budget})] == ["budget"]
