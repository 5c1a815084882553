"""Rates, intervals, paired tests and agreement. No I/O."""
