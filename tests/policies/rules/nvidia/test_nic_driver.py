import pytest

from support.reviewing import found

WARNING = ("nic-driver", "existing.nicDriver")


def test_a_host_with_its_own_gpu_driver_is_warned_that_doca_will_load():
    assert WARNING in found("onprem", {"existing.driver": "host"}, "warning")


@pytest.mark.parametrize(
    "edits",
    [
        {"existing.driver": "operator"},
        {"existing.nicDriver": "host"},
        {"existing.nicDriver": "operator"},
        {"pools.dgx.fabric": None},
    ],
)
def test_there_is_no_warning_once_it_is_chosen_or_where_no_doca_loads(edits):
    assert WARNING not in found("onprem", {"existing.driver": "host"} | edits, "warning")
    assert found("onprem", {"existing.driver": "host"} | edits) == []
