# warptrend serve --config deploy/warptrend.example.yaml
# docs/daemon.md describes every key.

listen: 127.0.0.1:8470

schedules:
  # The bundled benchmarks, on the CPU and on one GPU if there is any.
  - name: nightly
    every: 1d
    benchmarks: [sum, filter, l2_batch]

  # A file of your own. Its path starts at this file's directory.
  - name: hourly-dot
    every: 1h
    project: examples
    benchmarks: [../examples/dot.c]
    devices: [cpu]
    variants: [loop]
    params: ["n=4096,65536"]

# docs/alerts.md and docs/channels.md describe these.
# public_url: https://trend.example.org/
# digest: "08:00"
# watches:
#   - name: kernels
#     repository: git@example.org:team/kernels.git
#     benchmarks: [bench/saxpy.cu]
#     at: "02:30"
# channels:
#   - {name: team, type: slack, url_file: slack.url}
