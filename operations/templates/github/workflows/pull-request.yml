# Checks, plans, rehearses and previews every stack. A fork's pull request gets no credentials and no runner of yours.
name: Pull request

on: pull_request

permissions:
  contents: read

concurrency:
  group: pull-request-${{ github.event.number }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      stacks: ${{ steps.plan.outputs.stacks }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2 # the merge commit, and the branch that it would go into
          persist-credentials: false
      - uses: ./.github/actions/install
      - id: plan
        name: Check and plan
        run: |
          base="$RUNNER_TEMP/base" plan="$RUNNER_TEMP/plan.md" status=0 stacks=''
          mkdir "$base"
          git archive HEAD^1 | tar --extract --directory "$base"
          for file in Pulumi.*.yaml; do
            stack="${file#Pulumi.}"
            stacks+="${stacks:+,}\"${stack%.yaml}\""
            if ! findings="$(gpuyard check "$file")"; then
              status=1
              printf '### %s is refused\n' "$file"
            elif gpuyard check "$base/$file" > /dev/null; then
              gpuyard plan "$file" --base "$base/$file" --format markdown
            else
              gpuyard plan "$file" --format markdown
              printf '\nNot compared: on the base branch, this stack is missing or refused.\n'
            fi
            # Indented, the findings are a block of code, whatever they quote.
            printf '\n    %s\n\n' "${findings//$'\n'/$'\n'    }"
          done > "$plan"
          tee --append "$GITHUB_STEP_SUMMARY" < "$plan"
          echo "stacks=[$stacks]" >> "$GITHUB_OUTPUT"
          exit "$status"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: plan
          path: ${{ runner.temp }}/plan.md
          overwrite: true

  # It may write to the pull request, so it runs none of the pull request's code.
  comment:
    needs: plan
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: plan
      - name: Keep one comment current
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.number }}
          MARK: <!-- gpuyard plan -->
        run: |
          { echo "$MARK"; head --bytes 65000 plan.md; } > comment.md
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id'
          id="$(gh api --paginate "$ISSUES/$NUMBER/comments" --jq "$ours" | tail --lines 1)"
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$ISSUES/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "$ISSUES/$NUMBER/comments" --field body=@comment.md
          fi

  rehearse:
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        stack: ${{ fromJSON(needs.plan.outputs.stacks) }}
    env:
      STACK: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
        with:
          extras: "[sandbox]"
      # A chart that cannot be had is shown as not checked. With --require-charts, it would fail the job.
      - run: gpuyard rehearse "Pulumi.$STACK.yaml" --charts

  # It names no environment, so its token cannot assume a role that trusts one.
  preview:
    needs: plan
    if: github.event.pull_request.head.repo.full_name == github.repository && vars.PULUMI_BACKEND_URL != ''
    runs-on: ${{ vars.GPUYARD_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        stack: ${{ fromJSON(needs.plan.outputs.stacks) }}
    permissions:
      contents: read
      id-token: write
    env:
      STACK: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: ./.github/actions/log-in
        with:
          role: ${{ vars[format('AWS_PREVIEW_ROLE_ARN_{0}', matrix.stack)] || vars.AWS_PREVIEW_ROLE_ARN }}
          region: ${{ vars.AWS_REGION }}
          kubeconfig: ${{ secrets.PREVIEW_KUBECONFIG }}
      - run: gpuyard check "Pulumi.$STACK.yaml" --online
      - run: pulumi preview --stack "$STACK" --diff --non-interactive --policy-pack "$(python -m gpuyard.policies)"
        env:
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
