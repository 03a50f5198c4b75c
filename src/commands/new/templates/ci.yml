name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y verilator
      - run: cargo install tilewright --locked --version VERSION ${SOURCE:+--git "$SOURCE"}
        env:
          SOURCE: ${{ vars.TILEWRIGHT_GIT }}
      - run: python3 test.py
