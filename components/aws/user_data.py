"""The user data of a node, which Amazon Linux 2023 runs at its first boot."""

import json
from collections.abc import Mapping
from typing import Any

import pulumi

from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import digest
from gpuyard.spec.addons.chart import merged
from gpuyard.spec.resolved import Pool
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.sites.eks.version_skew import minor

# Containers inherit containerd's limit. RDMA pins memory, and baseline Pod Security allows no IPC_LOCK.
_UNLIMITED_LOCKED_MEMORY = """#!/bin/bash
set -euo pipefail
mkdir -p /etc/systemd/system/containerd.service.d
printf '[Service]\\nLimitMEMLOCK=infinity\\n' > /etc/systemd/system/containerd.service.d/90-memlock.conf
systemctl daemon-reload
systemctl try-restart containerd
"""


_TRUST = """#!/bin/bash
set -euo pipefail
cat > /etc/pki/ca-trust/source/anchors/gpuyard.pem <<'END OF BUNDLE'
{bundle}
END OF BUNDLE
update-ca-trust extract
"""


_ISOLATED_FROM_MINOR = 36
"""The first Kubernetes version whose nodes get the isolation script. New user data would replace older nodes."""


def user_data(node_config: Mapping[str, Any], pool: Pool, target: EksTarget) -> pulumi.Output[str]:
    """The user data as a MIME document, to which EKS or Karpenter adds parts. `node_config` is a NodeConfig's spec."""
    isolating: pulumi.Input[str] = ""
    isolation = pool.accelerator.isolation if pool.accelerator else None
    if isolation and target.gpu_isolation and not eks_nodes.own_ami(pool):
        isolating = target.release(pool.spec.image).apply(
            lambda release: isolation.user_data if minor(release) >= _ISOLATED_FROM_MINOR else ""
        )
    known = pulumi.Output.all(node_config, isolating)
    return known.apply(lambda values: _document(values[0], pool.spec.user_data, target, isolating=values[1]))


def _document(node_config: Mapping[str, Any], own: str | None, target: EksTarget, *, isolating: str) -> str:
    # containerd reads the certificates when it starts, which the last script makes it do.
    scripts = [_TRUST.format(bundle=target.ca_bundle)] if target.ca_bundle else []
    scripts += [isolating] if isolating else []
    parts = [('text/x-shellscript; charset="utf-8"', text) for text in (*scripts, _UNLIMITED_LOCKED_MEMORY)]
    if target.node_environment:
        node_config = merged(node_config, {"instance": {"environment": {"default": dict(target.node_environment)}}})
    if node_config:
        config = {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": node_config}
        parts.append(("application/node.eks.aws", json.dumps(config, sort_keys=True)))
    if own and own.strip():
        parts.append(_own_part(own))
    # The boundary is a digest of the parts, so no line of a user's script can equal it.
    boundary = f"gpuyard-{digest(parts)}"
    body = "".join(f"--{boundary}\nContent-Type: {kind}\n\n{text}\n" for kind, text in parts)
    return f'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="{boundary}"\n\n{body}--{boundary}--\n'


def _own_part(text: str) -> tuple[str, str]:
    """The MIME type and text of a pool's `userData`: a cloud-config, or else a script."""
    text = text.replace("\r\n", "\n").lstrip()
    if text.startswith("#cloud-config"):
        return 'text/cloud-config; charset="utf-8"', text
    return 'text/x-shellscript; charset="utf-8"', text if text.startswith("#!") else f"#!/bin/bash\n{text}"
