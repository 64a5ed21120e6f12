# The service's configuration. `warptrend serve --check --config FILE` checks it, and
# /usr/share/doc/warptrend/docs/daemon.md describes every key.

listen: 127.0.0.1:8470

## Who may read, and by which names the daemon is reached.
# reads: private
# source: public
# public_url: https://trend.example.org/
# hosts: [trend, trend.internal]
# tls: {certificate: certificate.pem, key: key.pem}

## How long, and up to what size, builds, timelines and logs are kept.
# retention: {days: 90, gigabytes: 20}

## Other machines to measure on. Their devices are lab:0, lab:cpu, h100:gpu and so on.
# executors:
#   - {name: lab, type: ssh, host: gpu7.example.org}
#   - {name: h100, type: slurm, partition: gpu, gres: "gpu:1", constraint: h100}

## Or every job on Slurm, with a shared file system.
# executor: slurm
# files: /shared/warptrend
# slurm: {partition: gpu, gres: "gpu:1", constraint: h100, time: "04:00:00"}

## What to measure.
# schedules:
#   - {name: ceilings, every: 7d, benchmarks: [ceilings]}
# watches:
#   - name: kernels
#     repository: git@example.org:team/kernels.git
#     benchmarks: [bench/saxpy.cu]
#     at: "02:30"

## Who is told. The variable goes in /etc/warptrend/secrets.
# channels:
#   - {name: team, type: slack, url_env: WARPTREND_SECRET_SLACK}
