"""Makes the weights that ship. It is not installed: run `python -m training` in python/."""
