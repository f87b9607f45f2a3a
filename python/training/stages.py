"""Runs one stage of the training. A worker process could not import this from `__main__`."""

import numpy as np

from sottovoce.checks import Floats
from training import base, enhancer, fitting, offline, online
from training.network import Network
from training.takes import Store

STAGES = {"base": base, "offline": offline, "online": online, "enhancer": enhancer}


def run(name: str, start: Floats, store: Store, seed: int, scale: float) -> Floats:
    fitting.SCALE = scale
    network = Network.of(start)
    STAGES[name].train(network, store.opened(), np.random.default_rng(seed))
    return network.weights()
