# Save this as .github/workflows/performance.yml. The runner needs a GPU and warptrend.
name: Performance
on: pull_request

permissions:
  contents: read
  pull-requests: write
  statuses: write

concurrency:
  group: performance-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate:
    # Keeps forks' code off the runner. A watch can measure it after a maintainer's approval.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: warptrend gate --comment --threshold 2%
        env:
          GITHUB_TOKEN: ${{ github.token }}
