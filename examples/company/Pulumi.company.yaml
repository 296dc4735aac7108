# A cluster in an account that a company's cloud team governs. docs/company-accounts.md explains each key.
config:
  aws:region: us-west-2
  gpuyard:cluster:
    name: company
    tags: {cost-center: ml, owner: platform@corp.example}
    mirror: {charts: "oci://registry.corp.example/charts", images: registry.corp.example/images}
    eks:
      vpc:
        id: vpc-0123456789abcdef0
        subnets: {us-west-2a: subnet-0123456789abcdef0, us-west-2b: subnet-0123456789abcdef1}
      privateEndpoint: true
      apiAccess: [10.0.0.0/8]
      vpcEndpoints: true
      proxy: {url: "http://proxy.corp.example:3128", noProxy: [.corp.example]}
      caBundle: |
        -----BEGIN CERTIFICATE-----
        MIIBhDCCASmgAwIBAgIUZX8EjTGWoNkGg6cdc1sPVWDj154wCgYIKoZIzj0EAwIw
        FzEVMBMGA1UEAwwMRXhhbXBsZSByb290MB4XDTI2MTIyNTE5MDU1M1oXDTM2MTIy
        MjE5MDU1M1owFzEVMBMGA1UEAwwMRXhhbXBsZSByb290MFkwEwYHKoZIzj0CAQYI
        KoZIzj0DAQcDQgAE6/xCsO1RyndkWwiu8wlim49L3fNDaLdIaWhHeg2sdv61pJMw
        7J6tXPU6SyYqYdUnQNgDo9H9r44vIcLBIR/hS6NTMFEwHQYDVR0OBBYEFDhWTU9s
        SdaUbN07vnfVvmWfO6gQMB8GA1UdIwQYMBaAFDhWTU9sSdaUbN07vnfVvmWfO6gQ
        MA8GA1UdEwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSQAwRgIhAKi742DLu2r+RM5M
        60Uagb/37vbwdtGIXSr5XnYUcn4sAiEAhCF7DGUDGxzow5v3lbF2uqM6Jv4676Lf
        pmsAguEL9+E=
        -----END CERTIFICATE-----
      kmsKey: arn:aws:kms:us-west-2:111122223333:key/11111111-2222-3333-4444-555555555555
      iam:
        permissionsBoundary: arn:aws:iam::111122223333:policy/platform/boundary
        path: /platform/
        roles:
          cluster: arn:aws:iam::111122223333:role/platform/eks-cluster
          nodes: arn:aws:iam::111122223333:role/platform/eks-nodes
      admins: ["arn:aws:iam::111122223333:role/platform-admin"]
      viewers: ["arn:aws:iam::111122223333:role/platform/github-preview"]
      oidc: {issuer: "https://login.corp.example", clientId: kubernetes}
    pools:
      train:
        instanceType: g6.8xlarge
        nodes: 2
        zone: us-west-2a
        fabric: efa
        capacity: {reservation: cr-0123456789abcdef0}
      try:
        instanceType: g6.xlarge
        nodes: 1
    storage:
      # These three stores already exist. gpuyard uses them, and never deletes them.
      archive: {kind: s3, bucket: corp-ml-archive}
      datasets: {kind: lustre, id: fs-0123456789abcdef0, securityGroup: sg-0123456789abcdef0}
      shared: {kind: efs, id: fs-0123456789abcdef1, securityGroup: sg-0123456789abcdef1, path: /ml}
      # gpuyard creates these two, and leaves them in the account when the cluster is destroyed.
      home: {kind: efs, retain: true}
      models:
        kind: s3
        retain: true
        kmsKey: arn:aws:kms:us-west-2:111122223333:key/11111111-2222-3333-4444-666666666666
      cache: {kind: local, pools: [train]}
    teams:
      research:
        groups: {ml-research: scientist}
        quota: {train: 2, try: 1}
        volumes: {archive: read, datasets: read, shared: read, home: write, models: write}
        awsPolicies: ["arn:aws:iam::111122223333:policy/ml/feature-store"]
        egress: [{cidr: 0.0.0.0/0, ports: [443]}]
