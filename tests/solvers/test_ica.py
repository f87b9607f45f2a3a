import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.reference import bin_order as order_reference
from sottovoce.reference import demixing as reference
from sottovoce.solvers.ica import random_factors

SOLVERS = ["pham_ica", "auxiva", "ilrma", "guided_ica"]
every_solver = pytest.mark.parametrize("name", SOLVERS)


def noise(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def mixed(rng, channels, sources, bins=37, frames=301):
    """Spectra, and each source's image at microphone 0. A source fades alike in all bins."""
    envelopes = np.exp(1.5 * rng.normal(size=(sources, 1, frames // 3 + 1))).repeat(3, axis=-1)
    dry = envelopes[..., :frames] * noise(rng, sources, bins, frames)
    mixing = np.eye(channels, sources)[..., None] + 0.4 * noise(rng, channels, sources, bins)
    spectra = np.einsum("csf,sft->cft", mixing, dry) + 1e-2 * noise(rng, channels, bins, frames)
    return spectra, mixing[0, ..., None] * dry


def solve(name, spectra, images, **options):
    if name == "guided_ica":
        return sv.guided_ica(spectra, np.abs(images + 0.3 * images.sum(0)) ** 2, **options)
    return getattr(sv, name)(spectra, len(images), **options)


def error(outputs, expected):
    return np.linalg.norm(outputs - expected) / np.linalg.norm(expected)


def matched_error(outputs, images):
    return max(min(error(output, image) for output in outputs) for image in images)


@pytest.mark.usefixtures("every_isa")
@every_solver
@pytest.mark.parametrize(
    ("channels", "sources", "bins", "frames"),
    [
        (2, 2, 37, 301),
        (2, 1, 1, 50),
        (3, 3, 9, 1100),
        (4, 2, 70, 63),
        (6, 5, 5, 97),
        (8, 8, 3, 200),
    ],
)
def test_matches_the_reference(rng, name, channels, sources, bins, frames):
    spectra, images = mixed(rng, channels, sources, bins, frames)
    guides = np.abs(images) ** 2
    ours, theirs = {
        "pham_ica": (
            lambda x: sv.pham_ica(x, sources, 4, block=4, ordered=False),
            lambda: reference.pham_ica(spectra, sources, 4, 4),
        ),
        "auxiva": (
            lambda x: sv.auxiva(x, sources, 4),
            lambda: reference.auxiva(spectra, sources, 4),
        ),
        "ilrma": (
            lambda x: sv.ilrma(x, sources, 4, rank=5),
            lambda: reference.ilrma(spectra, *random_factors(sources, bins, frames, 5, 0), 4),
        ),
        "guided_ica": (
            lambda x: sv.guided_ica(x, guides, 2, spread=3),
            lambda: reference.guided_ica(spectra, guides, 2, 3),
        ),
    }[name]
    filters = reference.project_back(theirs(), 0)[:, :sources]
    expected = np.einsum("fsc,cft->sft", filters, spectra)
    for dtype, tolerance in ((np.complex128, 1e-8), (np.complex64, 5e-3)):
        outputs = ours(spectra.astype(dtype)).apply(spectra.astype(dtype))
        assert outputs.dtype == dtype
        assert error(outputs, expected) < tolerance


@every_solver
@pytest.mark.parametrize(("channels", "sources"), [(2, 2), (3, 3), (5, 2), (8, 4)])
def test_recovers_the_sources(rng, name, channels, sources):
    spectra, images = mixed(rng, channels, sources, frames=900)
    outputs = solve(name, spectra.astype(np.complex64), images).apply(spectra)
    assert matched_error(outputs, images) < 0.1


def test_auxiva_takes_the_same_steps_as_pyroomacoustics(rng):
    bss = pytest.importorskip("pyroomacoustics.bss")
    spectra = mixed(rng, 3, 3)[0]
    spectra /= np.sqrt(np.mean(np.abs(spectra) ** 2, -1, keepdims=True))  # Where ours starts.
    theirs = bss.auxiva(spectra.T.copy(), n_iter=8, proj_back=False, return_filters=True)[1]
    assert error(sv.auxiva(spectra, iterations=8).filters(), sv.project_back(theirs)) < 1e-3


def test_each_of_phams_sweeps_lowers_his_criterion(rng):
    spectra = mixed(rng, 4, 4, bins=3, frames=400)[0]

    def criterion(sweeps):
        fit = sv.pham_ica(spectra, iterations=sweeps, block=20, ordered=False)
        blocks = fit.apply(spectra, "none").reshape(4, 3, 20, 20).transpose(1, 2, 0, 3)
        c = blocks @ blocks.conj().mT
        return np.log(np.einsum("fkii->fki", c).real).sum() - np.linalg.slogdet(c)[1].sum()

    assert (np.diff([criterion(sweeps) for sweeps in range(4)]) < 0).all()


@every_solver
def test_threads_layout_and_level_change_nothing(rng, name):
    spectra, images = mixed(rng, 3, 2, bins=131, frames=90)
    spectra = spectra.astype(np.complex64)
    spectra.flags.writeable = False
    fit = solve(name, spectra, images)
    layouts = spectra.mT.copy().mT, np.asfortranarray(spectra), spectra.repeat(2, -1)[..., ::2]
    with ThreadPoolExecutor(3) as pool:
        for other in pool.map(lambda x, n: solve(name, x, images, threads=n), layouts, (1, 2, 5)):
            np.testing.assert_array_equal(pickle.loads(pickle.dumps(other)).matrices, fit.matrices)
    scaled = spectra * np.float32([1e-12, 1e12, 1])[:, None, None]
    assert error(1e12 * solve(name, scaled, images).apply(scaled), fit.apply(spectra)) < 1e-3


@every_solver
def test_one_bad_bin_spoils_no_other(rng, name):
    spectra, images = mixed(rng, 2, 2, frames=900)
    spectra[:, 3] = 0
    spectra[1, 11] = 0
    spectra[1, 20] = 2j * spectra[0, 20]
    outputs = solve(name, spectra.astype(np.complex64), images).apply(spectra)
    assert np.isfinite(outputs).all()
    assert not outputs[:, 3].any()
    assert matched_error(*(np.delete(x, [3, 11, 20], axis=1) for x in (outputs, images))) < 0.1


@every_solver
@pytest.mark.parametrize("spare", ["dead", "copy"])
def test_a_spare_channel_that_adds_nothing_does_no_harm(rng, name, spare):
    spectra, images = mixed(rng, 2, 2, frames=900)
    spectra = np.concatenate([spectra[:1] * (spare == "copy"), spectra]).astype(np.complex64)
    assert matched_error(solve(name, spectra, images).apply(spectra, microphone=1), images) < 0.1


@every_solver
def test_degenerate_input_stays_finite(name):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        channels = rng.integers(2, 9)
        spectra = noise(rng, channels, 5, rng.choice([1, 2, 5, 30]))
        spectra *= np.exp(rng.choice([0, 5]) * rng.normal(size=spectra.shape[1:])) * (seed > 0)
        spectra[1] = spectra[seed % 2]
        spectra = spectra.astype(rng.choice(["complex64", "complex128"]))
        fit = solve(name, spectra, spectra[: rng.integers(1, channels + 1)], iterations=100)
        assert np.isfinite(fit.apply(spectra)).all()


@pytest.mark.usefixtures("every_isa")
@pytest.mark.parametrize("sources", [1, 2, 3, 5, 8])
def test_order_bins_undoes_a_shuffle(rng, sources):
    images = mixed(rng, sources, sources, bins=45, frames=400)[1]
    images[..., 100:300] *= 1e-4 * rng.random((sources, 45, 1)) ** 4  # A pause misleads no bin.
    shuffle = np.argsort(rng.random((45, sources)))
    shuffled = np.take_along_axis(images, shuffle.T[..., None], axis=0)
    restored = np.take_along_axis(shuffle, sv.order_bins(shuffled.astype(np.complex64), 2), axis=1)
    assert (restored == restored[0]).mean() > 0.97


@pytest.mark.parametrize(("sources", "bins"), [(2, 257), (3, 50), (4, 21), (2, 3)])
def test_order_bins_matches_the_reference_where_the_choice_is_close(rng, sources, bins):
    spectra = noise(rng, sources, bins, 41)
    np.testing.assert_array_equal(sv.order_bins(spectra), order_reference.order_bins(spectra))


@pytest.mark.usefixtures("every_isa")
@pytest.mark.parametrize("size", range(1, 9))
def test_scalings_match_the_reference(rng, size):
    matrices = noise(rng, 19, size, size)
    matrices[0] = np.eye(size)[::-1]  # Needs pivoting.
    last = size - 1
    assert error(sv.project_back(matrices, last, 2), reference.project_back(matrices, last)) < 1e-12
    assert error(sv.minimal_distortion(matrices), reference.minimal_distortion(matrices)) < 1e-12


def test_scalings_give_what_the_microphones_hear(rng):
    mixing, dry = noise(rng, 6, 3, 3), noise(rng, 3, 6, 10)
    spectra = np.einsum("fcs,sft->cft", mixing, dry)
    fit = sv.Demixing(noise(rng, 6, 3, 1) * np.linalg.inv(mixing), 3)
    heard = np.einsum("fcs,sft->csft", mixing, dry)
    np.testing.assert_allclose(fit.apply(spectra, microphone=2), heard[2])
    np.testing.assert_allclose(
        fit.apply(spectra, "minimal-distortion"), heard[[0, 1, 2], [0, 1, 2]]
    )
    np.testing.assert_allclose(fit.reordered([2, 0, 1]).apply(spectra), heard[0, [2, 0, 1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: sv.auxiva(x.T), "transpose"),
        (lambda x: sv.auxiva(x[:1]), "2 to 8 channels"),
        (lambda x: sv.auxiva(x[0]), "channels, bins, frames"),
        (lambda x: sv.auxiva(x * np.nan), "index 0, 0, 0"),
        (lambda x: sv.auxiva(np.broadcast_to(0j, (2, 2**16, 2**16))), "limit"),
        (lambda x: sv.pham_ica(x, 3), "sources for 2 channels"),
        (lambda x: sv.pham_ica(x, block=0), "block"),
        (lambda x: sv.ilrma(x, rank=10**6), "rank"),
        (lambda x: sv.guided_ica(x, abs(x[..., 1:])), "differ in size"),
        (lambda x: sv.auxiva(x).apply(x[:, 1:]), r"must be \(2, 12, frames\)"),
        (lambda x: sv.auxiva(x).reordered([0, 0]), "must arrange"),
        (lambda x: sv.project_back([np.eye(2), np.ones((2, 2))]), "bin 1 has no inverse"),
        (lambda x: sv.minimal_distortion(x), r"\(bins, n, n\)"),
    ],
)
def test_refuses_bad_input_by_name(rng, call, message):
    with pytest.raises(ValueError, match=message):
        call(noise(rng, 2, 12, 20))
