# Mistakes that `gpuyard check` and `pulumi preview` must refuse. Each stands for its whole kind.
# stack: one of the three stack files. set: keys under gpuyard:cluster, as dotted paths (null removes one).
# path: an error's path starts with one of these. says: its message or fix holds each of these.
- {why: misspelt key, stack: dev, set: {pools.train.fabrik: efa}, path: [pools.train.fabrik], says: [fabric]}
- {why: unknown instance type, stack: dev, set: {pools.train.instanceType: g6.8xlarg}, path: [pools.train.instanceType], says: [g6.8xlarge]}
- {why: no MIG on an L4, stack: dev, set: {pools.notebooks.sharing: {mig: {1g.10gb: 7}}}, path: [pools.notebooks.sharing], says: [L4]}
- {why: profile of another GPU, stack: dev, set: {pools.serve.sharing: {mig: {1g.5gb: 7}}}, path: [pools.serve.sharing], says: [1g.10gb]}
- {why: layout larger than the GPU, stack: dev, set: {pools.serve.sharing: {mig: {4g.40gb: 1, 3g.40gb: 1, 1g.10gb: 1}}}, path: [pools.serve.sharing], says: []}
- {why: MPS with MIG, stack: dev, set: {pools.serve.sharing: {mig: {1g.10gb: 7}, mps: 2}}, path: [pools.serve.sharing], says: [MPS]}
- {why: one replica shares nothing, stack: dev, set: {pools.notebooks.sharing: {timeSlicing: 1}}, path: [pools.notebooks.sharing], says: []}
- {why: EFA across zones, stack: dev, set: {pools.train.zone: null}, path: [pools.train], says: [zone]}
- {why: no EFA on this type, stack: dev, set: {pools.train.instanceType: g6.xlarge}, path: [pools.train], says: [EFA]}
- {why: zone outside the cluster, stack: dev, set: {pools.train.zone: us-west-2c}, path: [pools.train.zone], says: [us-west-2a]}
- {why: EKS needs two zones, stack: dev, set: {eks.zones: [us-west-2a]}, path: [eks.zones], says: []}
- {why: quota above capacity, stack: dev, set: {teams.research.quota.train: 3}, path: [teams.research.quota.train, pools.train], says: ["2"]}
- {why: quota for no such pool, stack: dev, set: {teams.research.quota.trian: 1}, path: [teams.research.quota.trian], says: [train]}
- {why: no such volume, stack: dev, set: {teams.research.volumes.dataset: read}, path: [teams.research.volumes.dataset], says: [datasets]}
- {why: min above max, stack: dev, set: {pools.notebooks.nodes: {min: 3, max: 2}}, path: [pools.notebooks.nodes], says: []}
- {why: team named like a system namespace, stack: dev, set: {teams.kube-system: {quota: {}}}, path: [teams.kube-system], says: []}
- {why: Karpenter cannot see shares, stack: prod, set: {pools.experiments.sharing: {timeSlicing: 4}}, path: [pools.experiments], says: [Karpenter]}
- {why: Lustre comes in fixed steps, stack: prod, set: {storage.datasets.size: 2000Gi}, path: [storage.datasets.size], says: ["2400"]}
- {why: too few addresses at peak, stack: prod, set: {eks.cidr: 10.40.0.0/24}, path: [eks.cidr], says: []}
- {why: a block volume is not shared, stack: prod, set: {teams.product.volumes.scratch: write}, path: [teams.product.volumes.scratch], says: []}
- {why: bad taint effect, stack: prod, set: {pools.train.taints: ["dedicated=ml:NoSchedul"]}, path: [pools.train.taints], says: [NoSchedule]}
- {why: a node in two pools, stack: onprem, set: {pools.infer.nodes: [dgx-04]}, path: [pools.infer.nodes, pools.dgx.nodes], says: [dgx-04]}
- {why: EFA exists only on AWS, stack: onprem, set: {pools.dgx.fabric: efa}, path: [pools.dgx.fabric], says: []}
- {why: no ambient context, stack: onprem, set: {existing.context: null}, path: [existing], says: [context]}
