"""Calling models: providers, the file exchange, retries and cost."""
