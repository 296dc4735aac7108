# After the cluster meta-prod-aws-ue2 in pytorch/ci-infra (osdc/, at b1ce4a6), which runs PyTorch's CI.
# Each fleet is a pool, with the source's sizes, weights, disks, consolidation and kubelet settings.
#
# Made up: the account, roles, reservations' ids and zones, the extra subnets, the team, and the fleets' `limits`. The
# source gives its fleets no limit; these are large enough to stand for none. The BuildKit pools' limits are the source's.
#
# Left out, because a stack file cannot say it:
# - the root volumes' 16,000 IOPS and 1,000 MiB/s, startup taints, and AMIs that follow the newest release;
# - a taint, label, tag or consolidateAfter for each size (in a fleet, bare metal waits 15m and the others less);
# - the cluster's own software: the runners' controller, Harbor, BuildKit, the node compactor and its scheduler.
# The H100 and B200 nodes' setup scripts would go under `userData`.
config:
  aws:region: us-east-2
  gpuyard:cluster:
    name: ci-prod
    eks:
      version: "1.35"
      zones: [us-east-2a, us-east-2b, us-east-2c]
      cidr: 10.4.0.0/16
      subnets:
        us-east-2a: {extra: [100.64.0.0/16]}
        us-east-2b: {extra: [100.65.0.0/16]}
        us-east-2c: {extra: [100.66.0.0/16]}
      admins: ["arn:aws:iam::123456789012:role/deployer"]
      system: {instanceType: m7i.12xlarge, nodes: 6}
      addons:
        coredns: {values: {replicaCount: 6}}
    charts:
      karpenter: {values: {replicas: 4}}
    operators: {keda: true}
    storage:
      hf-cache: {kind: s3}
    waivers:
      addresses: The limits stand for "no limit", and the fleets never peak together.
      single-numa-node: Jobs on a whole node run in p4d-large and p6-b200-large.
    pools:
      g4dn:
        provisioner: karpenter
        sizes:
          g4dn.metal: {weight: 100, disk: 600Gi}
          g4dn.12xlarge: {weight: 90, disk: 600Gi}
          g4dn.8xlarge: {weight: 80, disk: 600Gi}
          g4dn.16xlarge: {weight: 70, disk: 600Gi}
        limits: {gpus: 4000}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: g4dn}
        taints: node-fleet=g4dn:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: g4dn, GPU: nvidia}
        disruption: &gpu {consolidationPolicy: WhenEmpty, consolidateAfter: 10m, budgets: [{nodes: 20%}]}
        kubelet: &best-effort
          cpuManagerPolicy: static
          topologyManagerPolicy: best-effort
          topologyManagerScope: container
          topologyManagerPolicyOptions: {prefer-closest-numa-nodes: "true"}
          containerLogMaxSize: 50Mi
          containerLogMaxFiles: 5
      g4dn-metal:
        provisioner: karpenter
        instanceType: g4dn.metal
        disk: 600Gi
        limits: {gpus: 4000}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: g4dn-metal}
        taints: node-fleet=g4dn-metal:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: g4dn-metal, GPU: nvidia}
        disruption: &metal {consolidationPolicy: WhenEmpty, consolidateAfter: 15m, budgets: [{nodes: 20%}]}
        kubelet: *best-effort
      g5:
        provisioner: karpenter
        sizes:
          g5.48xlarge: {weight: 100, disk: 600Gi}
          g5.12xlarge: {weight: 90, disk: 600Gi}
          g5.24xlarge: {weight: 80, disk: 600Gi}
          g5.8xlarge: {weight: 70, disk: 600Gi}
          g5.16xlarge: {weight: 60, disk: 600Gi}
        limits: {gpus: 4000}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: g5}
        taints: node-fleet=g5:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: g5, GPU: nvidia}
        disruption: *gpu
        kubelet: *best-effort
      g5-large:
        provisioner: karpenter
        instanceType: g5.48xlarge
        disk: 600Gi
        limits: {gpus: 4000}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: g5-large}
        taints: node-fleet=g5-large:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: g5-large, GPU: nvidia}
        disruption: *gpu
        kubelet: *best-effort
      g6:
        provisioner: karpenter
        sizes:
          g6.48xlarge: {weight: 100, disk: 600Gi}
          g6.12xlarge: {weight: 90, disk: 600Gi}
          g6.24xlarge: {weight: 80, disk: 600Gi}
          g6.8xlarge: {weight: 70, disk: 600Gi}
          g6.16xlarge: {weight: 60, disk: 600Gi}
        limits: {gpus: 4000}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: g6}
        taints: node-fleet=g6:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: g6, GPU: nvidia}
        disruption: *gpu
        kubelet: *best-effort
      p4d:
        provisioner: karpenter
        instanceType: p4d.24xlarge
        disk: 1000Gi
        limits: {gpus: 4000}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: p4d}
        taints: node-fleet=p4d:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: p4d, GPU: nvidia}
        disruption: *metal
        kubelet: &one-numa-node
          cpuManagerPolicy: static
          topologyManagerPolicy: single-numa-node
          topologyManagerScope: pod
          containerLogMaxSize: 50Mi
          containerLogMaxFiles: 5
      p4d-large:
        provisioner: karpenter
        instanceType: p4d.24xlarge
        disk: 1000Gi
        limits: {gpus: 4000}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: p4d-large}
        taints: node-fleet=p4d-large:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: p4d-large, GPU: nvidia}
        disruption: *metal
        kubelet: *best-effort
      p5-48xlarge:
        provisioner: karpenter
        instanceType: p5.48xlarge
        disk: 1000Gi
        nodes: {min: 0, max: 1}
        zone: us-east-2a
        capacity: {reservation: cr-0123456789abcdef2}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: p5}
        taints: node-fleet=p5:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: p5-48xlarge, GPU: nvidia}
        disruption: *metal
        kubelet: *best-effort
      p5-large:
        provisioner: karpenter
        instanceType: p5.48xlarge
        disk: 1000Gi
        nodes: {min: 0, max: 1}
        zone: us-east-2a
        capacity: {reservation: cr-0123456789abcdef2}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: p5-large}
        taints: node-fleet=p5-large:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: p5-large, GPU: nvidia}
        disruption: *metal
        kubelet: *best-effort
      p6-b200-48xlarge:
        provisioner: karpenter
        instanceType: p6-b200.48xlarge
        disk: 1000Gi
        nodes: {min: 0, max: 1}
        zone: us-east-2a
        capacity: {reservation: cr-0123456789abcdef1}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: p6-b200}
        taints: node-fleet=p6-b200:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: p6-b200-48xlarge, GPU: nvidia}
        disruption: *metal
        kubelet: *one-numa-node
      p6-b200-large:
        provisioner: karpenter
        instanceType: p6-b200.48xlarge
        disk: 1000Gi
        nodes: {min: 0, max: 1}
        zone: us-east-2a
        capacity: {reservation: cr-0123456789abcdef1}
        localDisks: true
        labels: {workload-type: github-runner, node-fleet: p6-b200-large}
        taints: node-fleet=p6-b200-large:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: p6-b200-large, GPU: nvidia}
        disruption: *metal
        kubelet: *best-effort
      c7a-12xl:
        provisioner: karpenter
        sizes:
          c7a.12xlarge: {weight: 100, disk: 950Gi}
          c7a.16xlarge: {weight: 85, disk: 1300Gi}
          c7a.24xlarge: {weight: 70, disk: 1900Gi}
          c7a.48xlarge: {weight: 55, disk: 3750Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: c7a-12xl}
        taints: node-fleet=c7a-12xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: c7a-12xl}
        disruption: &cpu {consolidationPolicy: WhenEmpty, consolidateAfter: 5m, budgets: [{nodes: 20%}]}
        kubelet: *best-effort
      c7a-2xl:
        provisioner: karpenter
        sizes:
          c7a.2xlarge: {weight: 100, disk: 200Gi}
          c7a.8xlarge: {weight: 85, disk: 650Gi}
          c7a.12xlarge: {weight: 70, disk: 950Gi}
          c7a.16xlarge: {weight: 55, disk: 1300Gi}
          c7a.24xlarge: {weight: 40, disk: 1900Gi}
          c7a.48xlarge: {weight: 25, disk: 3750Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: c7a-2xl}
        taints: node-fleet=c7a-2xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: c7a-2xl}
        disruption: *cpu
        kubelet: *best-effort
      c7a-4xl:
        provisioner: karpenter
        sizes:
          c7a.4xlarge: {weight: 100, disk: 400Gi}
          c7a.8xlarge: {weight: 85, disk: 650Gi}
          c7a.12xlarge: {weight: 70, disk: 950Gi}
          c7a.16xlarge: {weight: 55, disk: 1300Gi}
          c7a.24xlarge: {weight: 40, disk: 1900Gi}
          c7a.48xlarge: {weight: 25, disk: 3750Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: c7a-4xl}
        taints: node-fleet=c7a-4xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: c7a-4xl}
        disruption: *cpu
        kubelet: *best-effort
      c7a-large:
        provisioner: karpenter
        instanceType: c7a.48xlarge
        disk: 3750Gi
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: c7a-large}
        taints: node-fleet=c7a-large:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: c7a-large}
        disruption: *cpu
        kubelet: *best-effort
      c7i-12xl:
        provisioner: karpenter
        sizes:
          c7i.12xlarge: {weight: 100, disk: 1350Gi}
          c7i.16xlarge: {weight: 85, disk: 1300Gi}
          c7i.24xlarge: {weight: 70, disk: 1900Gi}
          c7i.48xlarge: {weight: 55, disk: 3750Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: c7i-12xl}
        taints: node-fleet=c7i-12xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: c7i-12xl}
        disruption: *cpu
        kubelet: *best-effort
      c7i-large:
        provisioner: karpenter
        sizes:
          c7i.48xlarge: {weight: 100, disk: 3750Gi}
          c7i.24xlarge: {weight: 85, disk: 1900Gi}
          c7i.metal-24xl: {weight: 84, disk: 800Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: c7i-large}
        taints: node-fleet=c7i-large:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: c7i-large}
        disruption: *cpu
        kubelet: *best-effort
      c7i-runner:
        provisioner: karpenter
        sizes:
          m7g.12xlarge: {weight: 100, disk: 1350Gi}
          m7g.8xlarge: {weight: 80, disk: 650Gi}
          m8g.12xlarge: {weight: 60, disk: 1350Gi}
          m8g.8xlarge: {weight: 40, disk: 650Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: c7i-runner}
        taints: node-fleet=c7i-runner:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: c7i-runner}
        disruption: *cpu
        kubelet: *best-effort
      m6i:
        provisioner: karpenter
        instanceType: m6i.32xlarge
        disk: 800Gi
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: m6i}
        taints: node-fleet=m6i:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: m6i}
        disruption: *cpu
        kubelet: *best-effort
      m7g-8xl:
        provisioner: karpenter
        sizes:
          m7g.8xlarge: {weight: 100, disk: 650Gi}
          m7g.12xlarge: {weight: 85, disk: 1350Gi}
          m7g.16xlarge: {weight: 70, disk: 1000Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: m7g-8xl}
        taints: node-fleet=m7g-8xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: m7g-8xl}
        disruption: *cpu
        kubelet: *best-effort
      m7g-metal:
        provisioner: karpenter
        instanceType: m7g.metal
        disk: 1000Gi
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: m7g-metal}
        taints: node-fleet=m7g-metal:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: m7g-metal}
        disruption: *metal
        kubelet: *best-effort
      m7i-12xl:
        provisioner: karpenter
        sizes:
          m7i.12xlarge: {weight: 100, disk: 1200Gi}
          m7i.16xlarge: {weight: 85, disk: 1600Gi}
          m7i.24xlarge: {weight: 70, disk: 2400Gi}
          m7i.48xlarge: {weight: 55, disk: 4800Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: m7i-12xl}
        taints: node-fleet=m7i-12xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: m7i-12xl}
        disruption: *cpu
        kubelet: *best-effort
      m8g-8xl:
        provisioner: karpenter
        sizes:
          m8g.8xlarge: {weight: 100, disk: 650Gi}
          m8g.12xlarge: {weight: 85, disk: 1350Gi}
          m8g.16xlarge: {weight: 70, disk: 1000Gi}
          m8g.24xlarge: {weight: 55, disk: 3500Gi}
          m8g.48xlarge: {weight: 40, disk: 7000Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: m8g-8xl}
        taints: node-fleet=m8g-8xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: m8g-8xl}
        disruption: *cpu
        kubelet: *best-effort
      m8g-large:
        provisioner: karpenter
        sizes:
          m8g.48xlarge: {weight: 100, disk: 7000Gi}
          m8g.24xlarge: {weight: 75, disk: 3500Gi}
          m8g.16xlarge: {weight: 50, disk: 1000Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: m8g-large}
        taints: node-fleet=m8g-large:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: m8g-large}
        disruption: *cpu
        kubelet: *best-effort
      m8g-metal:
        provisioner: karpenter
        instanceType: m8g.metal-24xl
        disk: 1000Gi
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: m8g-metal}
        taints: node-fleet=m8g-metal:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: m8g-metal}
        disruption: *metal
        kubelet: *best-effort
      r5:
        provisioner: karpenter
        sizes:
          r5.24xlarge: {weight: 100, disk: 800Gi}
          r5.16xlarge: {weight: 75, disk: 600Gi}
          r5.12xlarge: {weight: 50, disk: 500Gi}
          r5.8xlarge: {weight: 25, disk: 400Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: r5}
        taints: node-fleet=r5:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: r5}
        disruption: *cpu
        kubelet: *best-effort
      r7a-12xl:
        provisioner: karpenter
        sizes:
          r7a.12xlarge: {weight: 100, disk: 1200Gi}
          r7a.16xlarge: {weight: 85, disk: 1600Gi}
          r7a.24xlarge: {weight: 70, disk: 2400Gi}
          r7a.48xlarge: {weight: 55, disk: 4800Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: r7a-12xl}
        taints: node-fleet=r7a-12xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: r7a-12xl}
        disruption: *cpu
        kubelet: *best-effort
      r7a-16xl:
        provisioner: karpenter
        sizes:
          r7a.16xlarge: {weight: 100, disk: 1600Gi}
          r7a.24xlarge: {weight: 85, disk: 2400Gi}
          r7a.48xlarge: {weight: 70, disk: 4800Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: r7a-16xl}
        taints: node-fleet=r7a-16xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: r7a-16xl}
        disruption: *cpu
        kubelet: *best-effort
      r7a-large:
        provisioner: karpenter
        instanceType: r7a.48xlarge
        disk: 4800Gi
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: r7a-large}
        taints: node-fleet=r7a-large:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: r7a-large}
        disruption: *cpu
        kubelet: *best-effort
      r7a-release:
        provisioner: karpenter
        instanceType: r7a.12xlarge
        disk: 900Gi
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: r7a, osdc.io/runner-class: release}
        taints: node-fleet=r7a:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: r7a-release}
        disruption: *cpu
        kubelet: *best-effort
      r7g:
        provisioner: karpenter
        instanceType: r7g.16xlarge
        disk: 1200Gi
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: r7g}
        taints: node-fleet=r7g:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: r7g}
        disruption: *cpu
        kubelet: *best-effort
      r7g-release:
        provisioner: karpenter
        instanceType: r7g.12xlarge
        disk: 900Gi
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: r7g, osdc.io/runner-class: release}
        taints: node-fleet=r7g:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: r7g-release}
        disruption: *cpu
        kubelet: *best-effort
      r7i-12xl:
        provisioner: karpenter
        sizes:
          r7i.12xlarge: {weight: 100, disk: 950Gi}
          r7i.16xlarge: {weight: 85, disk: 1300Gi}
          r7i.24xlarge: {weight: 70, disk: 1900Gi}
          r7i.48xlarge: {weight: 55, disk: 3750Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: r7i-12xl}
        taints: node-fleet=r7i-12xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: r7i-12xl}
        disruption: *cpu
        kubelet: *best-effort
      r7i-16xl:
        provisioner: karpenter
        sizes:
          r7i.16xlarge: {weight: 100, disk: 1300Gi}
          r7i.24xlarge: {weight: 85, disk: 1900Gi}
          r7i.48xlarge: {weight: 70, disk: 3750Gi}
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: r7i-16xl}
        taints: node-fleet=r7i-16xl:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: r7i-16xl}
        disruption: *cpu
        kubelet: *best-effort
      t4g:
        provisioner: karpenter
        instanceType: t4g.2xlarge
        disk: 500Gi
        limits: {cpu: 100000}
        labels: {workload-type: github-runner, node-fleet: t4g}
        taints: node-fleet=t4g:NoSchedule
        tags: {ManagedBy: karpenter, NodePool: t4g}
        disruption: *cpu
        kubelet: *best-effort
      buildkit-amd64:
        provisioner: karpenter
        instanceType: m6id.24xlarge
        limits: {cpu: 34560, memory: 138240Gi}
        queued: false
        localDisks: true
        labels: {workload-type: buildkit}
        taints: workload/buildkit-amd64=true:NoSchedule
        disruption: &buildkit {consolidationPolicy: WhenEmpty, consolidateAfter: 5m, budgets: [{nodes: 1}]}
        kubelet: &restricted
          cpuManagerPolicy: static
          topologyManagerPolicy: restricted
          topologyManagerScope: container
          topologyManagerPolicyOptions: {prefer-closest-numa-nodes: "true"}
          containerLogMaxSize: 50Mi
          containerLogMaxFiles: 5
      buildkit-arm64:
        provisioner: karpenter
        instanceType: m7gd.16xlarge
        limits: {cpu: 1024, memory: 4096Gi}
        queued: false
        localDisks: true
        labels: {workload-type: buildkit}
        taints: workload/buildkit-arm64=true:NoSchedule
        disruption: *buildkit
        kubelet: *restricted
    teams:
      arc-runners:
        awsRoles: {"arn:aws:iam::123456789012:role/ci": engineer}
        volumes: {hf-cache: read}
        egress: [{cidr: 0.0.0.0/0}]
        quota:
          g4dn: 100%
          g4dn-metal: 100%
          g5: 100%
          g5-large: 100%
          g6: 100%
          p4d: 100%
          p4d-large: 100%
          p5-48xlarge: 100%
          p5-large: 100%
          p6-b200-48xlarge: 100%
          p6-b200-large: 100%
          c7a-12xl: 100%
          c7a-2xl: 100%
          c7a-4xl: 100%
          c7a-large: 100%
          c7i-12xl: 100%
          c7i-large: 100%
          c7i-runner: 100%
          m6i: 100%
          m7g-8xl: 100%
          m7g-metal: 100%
          m7i-12xl: 100%
          m8g-8xl: 100%
          m8g-large: 100%
          m8g-metal: 100%
          r5: 100%
          r7a-12xl: 100%
          r7a-16xl: 100%
          r7a-large: 100%
          r7a-release: 100%
          r7g: 100%
          r7g-release: 100%
          r7i-12xl: 100%
          r7i-16xl: 100%
          t4g: 100%
