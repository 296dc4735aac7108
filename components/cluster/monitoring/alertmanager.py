"""Alertmanager's routes and receivers. Secrets are files that the configuration names, so a preview can show it."""

from typing import Any

from pydantic import SecretStr

from gpuyard.spec.monitoring import EmailSpec, MonitoringSpec, ReceiverSpec
from gpuyard.spec.resolved import Cluster

SECRET = "gpuyard-receivers"
_MOUNT = f"/etc/alertmanager/secrets/{SECRET}"
_NOWHERE = "null"

_TITLE = "[{{ .Status | toUpper }}] {{ .GroupLabels.alertname }} in {{ .CommonLabels.cluster }}"
_SLACK_TEXT = (
    "{{ range .Alerts }}{{ .Annotations.description }}\n{{ end }}"
    "{{ with .CommonAnnotations.runbook_url }}<{{ . }}|Runbook>{{ end }}"
)
_CHANNELS: dict[str, tuple[str, dict[str, Any]]] = {
    "slack": ("api_url_file", {"title": _TITLE, "text": _SLACK_TEXT}),
    "pagerduty": ("routing_key_file", {"description": _TITLE, "severity": "{{ .GroupLabels.severity }}"}),
    "webhook": ("url_file", {}),
}
"""For each channel, the Alertmanager setting that names its secret's file, and its other settings."""


def secrets(spec: MonitoringSpec) -> dict[str, SecretStr]:
    """The receivers' secrets, by the name of the file in which Alertmanager finds each."""
    return {
        f"{name}.{channel}": secret
        for name, receiver in sorted(spec.receivers.items())
        for channel, secret in (
            *receiver.channels.items(),
            ("email", receiver.email.password if receiver.email else None),
        )
        if secret is not None
    }


def config(cluster: Cluster) -> dict[str, Any]:
    """Alertmanager's configuration. Helm merges it over the chart's, which has the timings and inhibitions."""
    receivers = sorted(cluster.spec.monitoring.receivers.items())
    return {
        "route": {
            "receiver": _NOWHERE,
            # The alerts from one faulty node, or from all pods of one job, go into one notification.
            "group_by": ["alertname", "severity", "team", "namespace"],
            "routes": [route for name, receiver in receivers for route in _routes(name, receiver)],
        },
        "receivers": [{"name": _NOWHERE}, *(_receiver(name, receiver) for name, receiver in receivers)],
    }


def _routes(name: str, receiver: ReceiverSpec) -> list[dict[str, Any]]:
    least = receiver.severity or ("critical" if receiver.pagerduty else "warning")
    severity = 'severity = "critical"' if least == "critical" else 'severity =~ "critical|warning"'
    teams = "|".join(sorted(set(receiver.teams)))
    # The chart's own alerts, such as a crash loop's, have no team, but they have the team's namespace.
    audiences = [[f'team =~ "{teams}"'], ['team = ""', f'namespace =~ "{teams}"']] if teams else [[]]
    return [{"receiver": f"to-{name}", "matchers": [severity, *each], "continue": True} for each in audiences]


def _receiver(name: str, receiver: ReceiverSpec) -> dict[str, Any]:
    # The prefix keeps a receiver that is called `null` apart from the one that drops alerts.
    result: dict[str, Any] = {"name": f"to-{name}"}
    for channel in receiver.channels:
        file_setting, settings = _CHANNELS[channel]
        result[f"{channel}_configs"] = [{file_setting: f"{_MOUNT}/{name}.{channel}", "send_resolved": True, **settings}]
    if receiver.email:
        result["email_configs"] = [_email(name, receiver.email)]
    return result


def _email(name: str, email: EmailSpec) -> dict[str, Any]:
    login = {"auth_username": email.username or email.sender, "auth_password_file": f"{_MOUNT}/{name}.email"}
    return {
        "to": ", ".join(email.to),
        "from": email.sender,
        "smarthost": email.smtp,
        # This means STARTTLS, which port 465 does not offer: there Alertmanager speaks TLS from the start.
        "require_tls": email.tls and not email.smtp.endswith(":465"),
        "headers": {"Subject": _TITLE},
        "send_resolved": True,
        **(login if email.password is not None else {}),
    }
