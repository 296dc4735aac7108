# GPU pools, stores and teams on an EKS cluster that somebody else made. docs/existing-eks.md explains each key.
config:
  aws:region: us-west-2
  gpuyard:cluster:
    name: ml
    tags: {cost-center: ml}
    existing:
      context: shared
      distribution: eks
      # gpuyard uses these, and never changes or deletes them.
      installed: [aws-ebs-csi-driver, eks-pod-identity-agent]
      eks:
        cluster: shared
        version: "1.36"
        subnets: {us-west-2a: subnet-0123456789abcdef0, us-west-2b: subnet-0123456789abcdef1}
    pools:
      # The owner's node group, which the owner resizes.
      inference:
        selector: {eks.amazonaws.com/nodegroup: l4}
        instanceType: g6.xlarge
        nodes: {min: 1, max: 4}
      # gpuyard creates these two.
      train:
        instanceType: g6.8xlarge
        nodes: 2
        zone: us-west-2a
        fabric: efa
        capacity: {reservation: cr-0123456789abcdef0}
      try:
        instanceType: g6.xlarge
        nodes: {min: 0, max: 4}
    storage:
      home: {kind: efs}
      datasets: {kind: lustre, size: 1200Gi, zone: us-west-2a}
      models: {kind: s3}
      fast: {kind: ebs, iops: 6000}
    teams:
      research:
        awsRoles: {"arn:aws:iam::123456789012:role/research": scientist}
        quota: {train: 2, try: 4, inference: 1}
        volumes: {home: write, datasets: read, models: write}
