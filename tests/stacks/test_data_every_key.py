"""The long form of test_data_safety.py: every key by itself, longer random walks, and the ways to give data up."""

import copy

import pytest

from gpuyard.operations.plan.changes import changes
from support.data_edits import BASE, EDITS, NEW_CLUSTER, applied, reviewed_cluster
from support.data_trials import deployed
from support.stacks import edited

pytestmark = [pytest.mark.full, pytest.mark.long]


class TestEachEdit:
    @pytest.fixture(scope="class")
    def cluster(self, tmp_path_factory):
        with deployed(tmp_path_factory.mktemp("data")) as cluster:
            yield cluster

    @pytest.mark.parametrize("name", EDITS)
    def test_it_does_what_the_plan_says_even_with_protect_false_beside_it(self, cluster, name):
        document = applied(BASE, name, lift=True)
        if not any(each.refused for each in changes(reviewed_cluster(BASE), reviewed_cluster(document))):
            cluster.preview(name, applied(BASE, name)).check()
        elif name in NEW_CLUSTER:
            cluster.preview(name, document).check()
        else:
            cluster.update(name, document).check()


@pytest.mark.parametrize("seed", [2, 3])
def test_a_long_walk_loses_no_protected_data_and_does_what_the_plan_says(tmp_path, seed):
    with deployed(tmp_path) as cluster:
        for trial in cluster.walk(seed, 12):
            trial.check()


def test_data_is_given_up_in_two_updates_and_handed_over_in_one(tmp_path):
    with deployed(tmp_path) as cluster:
        stores = cluster.stack.outputs()["stores"]
        lifted = applied(BASE, "storage.datasets.protect", "storage.home.protect", "monitoring.protect")
        edited(lifted, {"storage.models.bucket": stores["models"]["bucket"]})
        lifting = cluster.update("lifted", lifted)
        assert lifting.update.ok and not lifting.lost

        edits = ("storage.datasets.size shrunk", "storage.home.mountTargets", "monitoring.enabled")
        losing = cluster.update("given up", applied(lifted, *edits))
        assert not losing.refused
        losing.check()
        held = cluster.inventory()
        assert not {stores["datasets"]["id"], stores["home"]["id"], "monitoring"} & held.keys()
        assert stores["models"]["bucket"] in held


def test_stored_logs_are_protected_like_other_services_data(tmp_path):
    with deployed(tmp_path) as cluster:
        with_logs = copy.deepcopy(BASE)
        edited(with_logs, {"services.logs": True})
        (adding := cluster.update("logs added", with_logs)).check()
        assert adding.update.ok
        (removing := cluster.update("logs removed", BASE)).check()
        assert removing.refused and not removing.lost
