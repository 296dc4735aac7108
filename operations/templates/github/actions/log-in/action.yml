name: Log in
description: Installs Pulumi, and gets what it needs to reach AWS or an existing cluster.
inputs:
  role:
    description: The IAM role to assume through OIDC, if any.
  region:
    description: The region in which to assume it.
  seconds:
    description: How long the credentials last. The role's maximum session must allow it.
    default: "3600"
  kubeconfig:
    description: The text of an existing cluster's kubeconfig, if any.
runs:
  using: composite
  steps:
    - uses: pulumi/actions@v6
    - if: inputs.role != ''
      uses: aws-actions/configure-aws-credentials@v6
      with:
        role-to-assume: ${{ inputs.role }}
        aws-region: ${{ inputs.region }}
        role-duration-seconds: ${{ inputs.seconds }}
    - if: inputs.kubeconfig != ''
      shell: bash
      env:
        TEXT: ${{ inputs.kubeconfig }}
      run: |
        umask 077
        printf '%s\n' "$TEXT" > "$RUNNER_TEMP/kubeconfig"
        echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
