# Fails if dist/ is not what the sources render once the pull request is merged. Two branches can merge cleanly and
# still leave it stale. This job runs the pull request's code, so it gets no secret and keeps no token.
name: fleetc check

on:
  pull_request:
    # A pull request that is pointed at another branch is only "edited", and has another merge result.
    types: [opened, synchronize, reopened, edited]

permissions:
  contents: read

concurrency:
  group: fleetc-check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  synth:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      # For a pull request, this is the result of the merge.
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - run: npx --no fleetc synth --check
