"""Each kernel's equations in plain float64 NumPy.

They are the tests' oracle and the benchmarks' baseline. Nothing in the product calls them.
"""
