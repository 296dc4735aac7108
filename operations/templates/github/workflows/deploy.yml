# Deploys every stack after a merge. Those whose names start with "prod" come last, and only with approval.
# Nothing runs until the repository has the variable PULUMI_BACKEND_URL.
name: Deploy

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  stacks:
    if: vars.PULUMI_BACKEND_URL != '' && github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      first: ${{ steps.list.outputs.first }}
      production: ${{ steps.list.outputs.production }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: list
        shell: bash
        run: |
          first='' production=''
          for file in Pulumi.*.yaml; do
            stack="${file#Pulumi.}"
            case "$stack" in
              prod*) production+="${production:+,}\"${stack%.yaml}\"" ;;
              *) first+="${first:+,}\"${stack%.yaml}\"" ;;
            esac
          done
          printf 'first=[%s]\nproduction=[%s]\n' "$first" "$production" >> "$GITHUB_OUTPUT"

  first:
    needs: stacks
    if: needs.stacks.outputs.first != '[]'
    strategy:
      fail-fast: false
      matrix:
        stack: ${{ fromJSON(needs.stacks.outputs.first) }}
    permissions:
      actions: read
      contents: read
      id-token: write
    uses: ./.github/workflows/up.yml
    with:
      stack: ${{ matrix.stack }}
    secrets: inherit

  production:
    needs: [stacks, first]
    if: >-
      !cancelled() && needs.stacks.result == 'success' && needs.stacks.outputs.production != '[]'
      && contains(fromJSON('["success", "skipped"]'), needs.first.result)
    strategy:
      fail-fast: false
      matrix:
        stack: ${{ fromJSON(needs.stacks.outputs.production) }}
    permissions:
      actions: read
      contents: read
      id-token: write
    uses: ./.github/workflows/up.yml
    with:
      stack: ${{ matrix.stack }}
      needs-approval: true
    secrets: inherit
