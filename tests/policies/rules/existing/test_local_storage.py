"""No folder of a node is offered twice, and none of the node's own."""

import pytest

from support.reviewing import found


def other(path, pool="dgx"):
    return {"storage.second": {"kind": "local", "path": path, "size": "1Ti", "pools": [pool]}}


@pytest.mark.parametrize("path", ["/raid", "/raid/", "//raid", "/raid/team", "/mnt/../raid/./a"])
def test_a_second_class_on_the_same_folder_or_inside_it_is_refused(path):
    assert found("onprem", other(path)) == [("local-storage", "storage.second.path")]


def test_a_second_class_that_holds_the_first_is_refused():
    edits = other("/raid") | {"storage.scratch.path": "/raid/a"}
    assert found("onprem", edits) == [("local-storage", "storage.second.path")]


@pytest.mark.parametrize(
    "edits", [other("/raid2"), other("/raid", "infer"), other("/var/lib/scratch"), other("/home/a")]
)
def test_another_folder_or_the_same_on_other_nodes_is_accepted(edits):
    assert found("onprem", edits) == []


@pytest.mark.parametrize("path", ["/", "//", "/raid/..", "/etc", "/var", "/var/lib/kubelet/pods", "/home/", "/dev/sda"])
def test_the_nodes_own_folders_are_refused(path):
    assert found("onprem", {"storage.scratch.path": path}) == [("local-storage", "storage.scratch.path")]


def test_a_cache_inside_a_class_is_refused():
    def cache(path):
        return {"services.fluid.datasets.hot": {"store": "datasets", "pool": "dgx", "size": "1Ti", "path": path}}

    assert found("onprem", cache("/raid/cache")) == [("local-storage", "services.fluid.datasets.hot.path")]
    assert found("onprem", cache("/nvme/cache")) == []
