# Add this to .gitlab-ci.yml. The runner needs a GPU and warptrend, and the project a CI/CD
# variable GITLAB_TOKEN: an access token with the scope `api` and the role Developer.
performance:
  tags: [gpu]
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - warptrend gate --comment --threshold 2%
