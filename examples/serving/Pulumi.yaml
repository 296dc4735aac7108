name: serving
description: A team's own stack, which serves a model on the cluster that ../training declares
runtime: python
config:
  pulumi:disable-default-providers:
    value: [kubernetes]
