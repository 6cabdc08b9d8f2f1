name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  release:
    runs-on: ubuntu-latest
    container:
      image: rust:1-bookworm
      # deploy/check mounts a read-only root.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: |
          apt-get update -q
          apt-get install -y -q gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user gh
          rustup target add aarch64-unknown-linux-gnu
      - run: deploy/build
      - run: deploy/check
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft target/dist/*.tar.gz target/dist/SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
