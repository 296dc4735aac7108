# One stack's `pulumi up`, in the GitHub environment of the same name.
name: Up

on:
  workflow_call:
    inputs:
      stack:
        type: string
        required: true
      needs-approval:
        type: boolean
        default: false

defaults:
  run:
    shell: bash

jobs:
  up:
    runs-on: ${{ vars.GPUYARD_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 360
    environment: ${{ inputs.stack }}
    # An update that is cut short leaves the stack locked, with operations pending.
    concurrency:
      group: up-${{ inputs.stack }}
      cancel-in-progress: false
    permissions:
      actions: read
      contents: read
      id-token: write
    env:
      STACK: ${{ inputs.stack }}
    steps:
      # GitHub makes a missing environment by itself, with no reviewers.
      - name: Require that somebody approved
        if: inputs.needs-approval
        uses: actions/github-script@v8
        with:
          script: |
            const name = process.env.STACK;
            const { data } = await github.rest.repos.getEnvironment({ ...context.repo, environment_name: name });
            if (!(data.protection_rules ?? []).some((rule) => rule.type === "required_reviewers")) {
              core.setFailed(`Give the environment ${name} required reviewers, in Settings > Environments.`);
            }
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: ./.github/actions/log-in
        with:
          role: ${{ vars.AWS_DEPLOY_ROLE_ARN }}
          region: ${{ vars.AWS_REGION }}
          seconds: "21600" # as long as this job may take: replacing nodes one at a time outlasts the usual hour
          kubeconfig: ${{ secrets.DEPLOY_KUBECONFIG }}
      - name: Deploy and validate
        env:
          GPUYARD_REPORT_DIR: ${{ runner.temp }}/validation
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
        run: |
          mkdir --parents "$GPUYARD_REPORT_DIR"
          pulumi up --stack "$STACK" --yes --diff --non-interactive --policy-pack "$(python -m gpuyard.policies)"
          pulumi stack output validation --stack "$STACK" --json > "$GPUYARD_REPORT_DIR/stack.json"
      - name: Keep the validation report, of a failed update too
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: validation-${{ inputs.stack }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/validation
          if-no-files-found: ignore
