import numpy as np
import pytest

import sottovoce as sv
from sottovoce._native import native
from sottovoce.evaluation import snr
from sottovoce.reference import stream as reference
from tests.worn import RATE, crowd, wearer


@pytest.mark.parametrize(
    ("preset", "hop", "partitions", "references"),
    [("default", 128, 16, 1), ("default", 128, 16, 3), ("low-latency", 64, 24, 1)],
)
def test_the_stream_is_its_equations(every_isa, preset, hop, partitions, references):
    body, air = wearer(0).plus(crowd(0), 5, -5).noisy[: RATE * 4 // 5].T
    air = np.c_[air, crowd(0)[: len(air), 0], crowd(1)[: len(air), 1]][:, :references]
    expected = reference.denoise(body, air, native.online_weights(), hop, partitions)
    speech = sv.Denoiser(RATE, preset=preset).whole(body, air)[:-hop]
    assert snr(body[:-hop] - expected, body[:-hop] - speech) > 70
