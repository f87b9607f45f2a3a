"""Makes weights.bin. In python/, with sottovoce and PyTorch installed: python -m training DATA"""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import torch

from training import stages, takes
from training.network import Network

WEIGHTS = Path(__file__).parents[2] / "cpp/sottovoce/wearer/weights.bin"
SETS = "offline", "online", "enhancer"  #: in the file's order


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), default=WEIGHTS)
@click.option("--only", type=click.Choice(SETS), multiple=True, help="Keep the other shipped sets.")
@click.option("--seed", default=0, show_default=True)
@click.option("--scale", default=1.0, help="The share of the takes and steps to use, for a trial.")
def main(data: Path, output: Path, only: tuple[str, ...], seed: int, scale: float) -> None:
    """Train on the folders corpus, noise, rooms and throat under DATA."""
    wanted = only or SETS
    sets = dict(zip(SETS, np.fromfile(WEIGHTS, "<f4").reshape(len(SETS), -1), strict=True))
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(2, get_context("spawn"), torch.set_num_threads, (1,)) as pool,
    ):
        store = takes.Store(Path(folder) / "takes.npy", round(takes.COUNT * scale))
        stage = partial(pool.submit, stages.run, store=store, seed=seed, scale=scale)
        store.fill(pool, data, seed, hard=False)
        torch.manual_seed(seed)
        start = stage("base", Network().weights()).result() if "offline" in wanted else None
        store.fill(pool, data, seed, hard=True)
        if start is not None:
            sets["offline"] = stage("offline", start).result()
        later = {name: stage(name, sets["offline"]) for name in SETS[1:] if name in wanted}
        sets |= {name: future.result() for name, future in later.items()}
    np.concatenate(list(sets.values())).astype("<f4").tofile(output)


if __name__ == "__main__":
    main()
