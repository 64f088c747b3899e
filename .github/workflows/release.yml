# Builds the command, the wheel and the Node addon for each platform, and drafts a release of a tag.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  licences:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - name: Collect the licences of the crates that are linked in
        run: |
          cargo install --locked cargo-bundle-licenses@5.0.0
          cargo bundle-licenses --prefer MIT --format yaml --output LICENSE-LIBRARIES.yml
      - uses: actions/upload-artifact@v4
        with:
          name: licences
          path: LICENSE-LIBRARIES.yml

  build:
    needs: licences
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, platform: linux-x64 }
          - { runner: ubuntu-22.04-arm, platform: linux-arm64 }
          - { runner: macos-latest, platform: macos-arm64 }
          - { runner: windows-latest, platform: windows-x64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
      COMMAND: target/release/snugfit${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: licences
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - name: Build the command, and have it fit a request
        run: |
          cargo build --release --locked -p snugfit-cli --bins --examples
          target/release/examples/swamped_request | "$COMMAND" fit --budget 32000 > /dev/null
          mkdir -p dist "snugfit-$PLATFORM"
          cp "$COMMAND" LICENSE-* NOTICE.md "snugfit-$PLATFORM"
          tar -czf "dist/snugfit-$PLATFORM.tar.gz" "snugfit-$PLATFORM"
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - name: Build the Node addon
        working-directory: bindings/node
        run: npm ci && npm run build && cp ./*.node ../../dist
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out wheels
          manylinux: 2_28
          rust-toolchain: "1.100"
      - run: cp wheels/*.whl dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - name: Pack one npm package for each platform, and the main one
        working-directory: bindings/node
        run: |
          mv ../../dist/*.node . && cp ../../dist/LICENSE-* ../../LICENSE-* ../../NOTICE.md .
          npm ci && npx tsc && npm run split
          for package in npm/*/; do npm pack --ignore-scripts --pack-destination ../../dist "./$package"; done
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
