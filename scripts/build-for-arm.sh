#!/usr/bin/env bash
# Compiles the driver for the CPUs of the SoC boards: under Linux on 64 and 32 bits, and bare on a Cortex-R5.
# Nothing is linked or run.
set -euo pipefail
cd "$(dirname "$0")/.."

# The standard library is built from its source, which needs no download for each target.
rust="$(bash scripts/install-tools.sh --home)/rust"
if [ ! -d "$rust/lib/rustlib/src" ]; then
  echo "Installing Rust with its source from conda-forge into $rust."
  "$(command -v micromamba || command -v mamba || command -v conda)" create --yes --quiet --prefix "$rust" \
    --override-channels --channel conda-forge rust=1.96 rust-src=1.96
fi
export RUSTC="$rust/bin/rustc" RUSTC_BOOTSTRAP=1 RUSTFLAGS="-D warnings" CARGO_PROFILE_DEV_OPT_LEVEL=0
build=("$rust/bin/cargo" build --locked --target-dir target/arm --package tilewright-host)

"${build[@]}" -Z build-std=std --target aarch64-unknown-linux-gnu --target armv7-unknown-linux-gnueabihf
"${build[@]}" -Z build-std=core,alloc --target armv7r-none-eabihf --no-default-features
