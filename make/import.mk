.PHONY: bench-import

bench-import: .venv/.dev
	$(BIN)/python benchmarks/import_speed.py
