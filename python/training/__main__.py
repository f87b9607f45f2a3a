"""Makes weights.bin. In python/, with sottovoce and PyTorch installed: python -m training DATA"""

import copy
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import torch

from sottovoce.checks import Floats
from training import base, enhancer, fitting, offline, takes
from training.network import Network

WEIGHTS = Path(__file__).parents[2] / "cpp/sottovoce/wearer/weights.bin"


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), default=WEIGHTS)
@click.option("--seed", default=0, show_default=True)
@click.option("--scale", default=1.0, help="The share of the takes and steps to use, for a trial.")
def main(data: Path, output: Path, seed: int, scale: float) -> None:
    """Train on the folders corpus, noise, rooms and throat under DATA."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(2, get_context("spawn"), torch.set_num_threads, (1,)) as pool,
    ):
        store = takes.Store(Path(folder) / "takes.npy", round(takes.COUNT * scale))
        stage = partial(pool.submit, _stage, store=store, seed=seed, scale=scale)
        store.fill(pool, data, seed, hard=False)
        torch.manual_seed(seed)
        start = stage("base", Network()).result()
        store.fill(pool, data, seed, hard=True)
        whole = stage("offline", start).result().weights()
        sets = [whole, stage("enhancer", start, whole).result().weights()]
    np.concatenate(sets).astype("<f4").tofile(output)


def _stage(
    name: str, start: Network, *more: Floats, store: takes.Store, seed: int, scale: float
) -> Network:
    fitting.STEP_SCALE = scale
    network = copy.deepcopy(start)  # PyTorch sends tensors to a worker as shared memory.
    stages = {"base": base, "offline": offline, "enhancer": enhancer}
    stages[name].train(network, *more, store.opened(), np.random.default_rng(seed))
    return network


if __name__ == "__main__":
    main()
