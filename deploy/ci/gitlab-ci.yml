# Restores a redacted backup.snap on a real server. It expects snaptool's source in snaptool/, as a submodule.
# Set CONSUL to the version that your servers run.
restore:
  image: rust:1
  variables:
    CONSUL: 1.16.0
    GIT_SUBMODULE_STRATEGY: normal
  script:
    - cargo install --locked --path snaptool
    - curl -fsSLo consul.zip "https://releases.hashicorp.com/consul/$CONSUL/consul_${CONSUL}_linux_amd64.zip"
    - unzip consul.zip consul
    - snaptool bench restore backup.snap --consul ./consul --runs 3 --max-rss 2GiB --max-time 60s --junit restore.xml
  artifacts:
    when: always
    reports:
      junit: restore.xml
