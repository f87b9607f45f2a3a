"""The experiments behind the quality tables in the docs: `python -m bench.quality`."""
