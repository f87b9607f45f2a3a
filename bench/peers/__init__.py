"""Other libraries, wrapped so that the speed and the quality benchmarks run them the same way."""
