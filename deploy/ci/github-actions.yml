# Restores a redacted backup.snap on a real server. It expects snaptool's source in snaptool/, as a submodule.
# Set CONSUL to the version that your servers run.
on: [push]
jobs:
  restore:
    runs-on: ubuntu-latest
    env:
      CONSUL: 1.16.0
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - run: cargo install --locked --path snaptool
      - run: |
          curl -fsSLo consul.zip "https://releases.hashicorp.com/consul/$CONSUL/consul_${CONSUL}_linux_amd64.zip"
          unzip consul.zip consul
      - run: |
          snaptool bench restore backup.snap --consul ./consul --runs 3 \
            --max-rss 2GiB --max-time 60s --format markdown >> "$GITHUB_STEP_SUMMARY"
