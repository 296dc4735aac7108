"""Four kinds of cluster, without a server. test_on_the_api_server.py reads the same ones from a real one."""

import pytest

from support.adopt.clusters import SHAPES, expected_for
from support.adopt.objects import adopted


@pytest.mark.parametrize("name", SHAPES)
def test_a_cluster_becomes_the_file_that_its_owner_would_write(name):
    result = adopted(*SHAPES[name].objects)
    assert result.cluster == expected_for(name, "lab")
    assert tuple(each.rule for each in result.findings) == SHAPES[name].warnings
    assert SHAPES[name].listed <= {each for gap in result.gaps for each in gap.objects}
