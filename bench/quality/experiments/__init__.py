"""One experiment a module. Its `run()` returns Markdown for each of its blocks in the docs."""
