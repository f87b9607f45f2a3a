"""A worn device and its surroundings, made from seeds: for the tests, `mix` and the training."""
