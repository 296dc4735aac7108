"""Which failed pulls end the wait for an image. `refused` gets two minutes, and `starting` the whole wait."""

import pytest

from gpuyard.validation.jobs.pod_state import PodState, pod_state

PULL = 'failed to pull and unpack image "registry.example/torch:1": '


def after(*waits):
    state = PodState("without a pod")
    for reason, message in waits:
        status = {
            "phase": "Pending",
            "containerStatuses": [{"state": {"waiting": {"reason": reason, "message": message}}}],
        }
        state = pod_state({"status": status}, state)
    return state


@pytest.mark.parametrize(
    ("cause", "phase"),
    [
        ("failed to copy: read tcp: connection reset by peer", "starting"),
        ("failed to copy: unexpected EOF", "starting"),
        ("context canceled", "starting"),
        ("unexpected status code: 429 Too Many Requests", "starting"),
        ("failed to copy sha256:403404401: 503 Service Unavailable", "starting"),
        ("failed to extract layer: content digest sha256:ab12: not found", "starting"),
        ("failed to resolve reference: registry.example/torch:1: not found", "refused"),
        ("manifest unknown", "refused"),
        ("pull access denied, repository does not exist or may require authorization", "refused"),
        ("unexpected status from HEAD request: 403 Forbidden", "refused"),
        ("failed to fetch anonymous token: 401 Unauthorized", "refused"),
    ],
)
def test_only_a_missing_or_denied_image_ends_the_wait(cause, phase):
    failed, backing_off = ("ErrImagePull", PULL + cause), 'Back-off pulling image "registry.example/torch:1"'
    for waits in (
        [failed],
        [failed, ("ImagePullBackOff", backing_off)],
        [("ContainerCreating", ""), ("ImagePullBackOff", f"{backing_off}: ErrImagePull: {PULL}{cause}")],
    ):
        state = after(*waits)
        assert state.phase == phase
        assert cause in state.detail


def test_a_pull_that_is_no_longer_denied_gets_the_whole_wait_again():
    assert after(("ErrImagePull", "403 Forbidden"), ("ErrImagePull", "unexpected EOF")).phase == "starting"
