INSTALL := bash scripts/install-tools.sh
TOOLS := $(shell $(INSTALL) --home)
export PATH := $(TOOLS)/python/bin:$(PATH):$(TOOLS)/bin

.PHONY: demo test lint bench tools

demo:
	@$(INSTALL) verilator
	cargo run --release --locked -- run examples/cross/design.toml --in src=examples/photos/camera.png --out dst=out.png
	@echo "The result is in out.png."

test:
	@$(INSTALL) verilator iverilog yosys python
	cargo test --workspace --locked
	"$(TOOLS)/python/bin/pytest" -q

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
	@$(INSTALL) verilator iverilog yosys nextpnr python
