# Save this as .gitea/workflows/performance.yml, or for Forgejo in .forgejo/workflows.
# The runner needs a GPU and warptrend.
name: Performance
on: pull_request

jobs:
  gate:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: warptrend gate --comment --threshold 2%
        env:
          GITEA_TOKEN: ${{ github.token }}
