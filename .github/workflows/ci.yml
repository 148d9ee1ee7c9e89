name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

jobs:
  checks:
    runs-on: ubuntu-latest
    # Debian, whose Chromium is an ordinary package. The Ray tests make network namespaces.
    container:
      image: python:3.11-bookworm
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --cap-add SYS_PTRACE --shm-size 2g
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: .ci/run

  # The core's tests on the other systems. These jobs have not been run yet.
  core:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install -e '.[viewer]' -r .ci/core-tools.txt
      - run: .ci/core

  # The leaderboard, with the manual at manual/. In the repository's settings, Pages' source must be
  # GitHub Actions.
  site:
    if: github.event_name == 'push'
    needs: checks
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install torch==2.13.0 -e '.[viewer,manual]' # pinned as in run-tests
      - run: craftworld leaderboard build --out site --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: python -m tools.manual site/manual --leaderboard
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  publish:
    needs: site
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
