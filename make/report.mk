.PHONY: bench-report

# Needs chromium on PATH.
bench-report: .venv/.dev
	$(BIN)/python benchmarks/report_speed.py 5000 50000
