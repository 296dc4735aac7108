import pytest

from support.services import render_edited

GITHUB = {"configs": {"cm": {"dex.config": "connectors: [{type: github, id: github}]"}}}


@pytest.mark.parametrize(("overrides", "runs"), [({}, False), (GITHUB, True)])
def test_argo_cd_runs_dex_only_when_it_is_configured(overrides, runs):
    releases = [each["inputs"] for each in render_edited("existing", {"charts.argo-cd.values": overrides})]
    (values,) = (each["values"] for each in releases if each.get("chart") == "argo-cd")
    assert values["dex"]["enabled"] is runs
