name: CI
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: python:3.11-bookworm
      # The test cluster needs a host name that resolves to 127.0.0.1. perf and a test's own mount need privileges.
      options: --hostname localhost --privileged --init
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
