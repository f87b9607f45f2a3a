"""Typed, checked entry points to the C++ solvers."""
