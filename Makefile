INSTALL := bash scripts/install-tools.sh
TOGETHER := bash scripts/together.sh
TOOLS := $(shell $(INSTALL) --home)
export PATH := $(TOOLS)/python/bin:$(PATH):$(TOOLS)/bin

.PHONY: demo test test-system soak mutants lint bench tools

demo:
	@$(INSTALL) verilator
	cargo run --release --locked -- run examples/canny/design.toml --in src=examples/photos/camera.png --out dst=out.png
	@echo "The result is in out.png."

# Cargo runs one file of tests at a time, so pytest takes the cores that it leaves idle.
test:
	$(TOGETHER) '$(INSTALL) verilator iverilog yosys python' 'cargo test --workspace --locked --no-run'
	$(TOGETHER) 'cargo test --workspace --locked --no-fail-fast' 'nice pytest -q -n 2 --dist worksteal'

test-system:
	@$(INSTALL) verilator iverilog yosys nextpnr litex dtc tclsh python
	@bash scripts/install-guest.sh
	bash scripts/build-for-arm.sh
	cargo test --workspace --locked --lib --test random_jobs --test throughput --test prediction -- --ignored
	"$(TOOLS)/python/bin/pytest" -q -n 2 --dist loadfile tests/system

soak:
	@$(INSTALL) verilator
	FUZZ_FILES=200000 cargo test --locked --test fuzz
	FUZZ_FILES=200000 cargo test --locked -p tilewright-formula
	@$(INSTALL) python
	FORMULA_PROGRAMS=100 pytest -q -n 2 tests/test_formulas.py
	SOAK_DESIGNS=40 SOAK_JOBS=2500 SOAK_SEED=$(or $(SEED),1) cargo test --locked --test random_jobs soak::soak -- --nocapture

mutants:
	cargo install --locked --root "$(TOOLS)" cargo-mutants
	cargo mutants --package tilewright-model --package tilewright-host

lint:
	@$(INSTALL) python
	cargo fmt --all --check
	rustfmt --check --edition 2021 src/commands/new/templates/*.rs
	cargo clippy --workspace --all-targets --locked -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --workspace --no-deps --locked
	"$(TOOLS)/python/bin/ruff" format --check
	"$(TOOLS)/python/bin/ruff" check
	"$(TOOLS)/python/bin/mypy"

bench: tools
	cargo bench --locked --bench figures

tools:
	@$(INSTALL) verilator iverilog yosys nextpnr litex python
