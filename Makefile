INSTALL := bash scripts/install-tools.sh

.PHONY: demo test lint bench tools

demo:
	@$(INSTALL) verilator
	cargo run --release --locked -- run examples/cross/design.toml --in src=examples/photos/camera.png --out dst=out.png
	@echo "The result is in out.png."

test:
	@$(INSTALL) verilator iverilog yosys
	cargo test --workspace --locked

lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --workspace --no-deps --locked

bench: tools
	cargo bench --locked

tools:
	@$(INSTALL) verilator iverilog yosys nextpnr
