"""The colouring of a known voice, found as the filter that makes it sound most like itself.

A GMM on cepstra says what each of the talker's sounds should look like, so the estimate does not
depend on which of them happen to be spoken. EM alternates between naming the sounds and moving the
filter. A Gaussian-process prior, whose roughness is chosen by its evidence, lets the filter follow
a room's narrow peaks where the data show them and keeps it smooth where they do not.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Floats
from sottovoce.lips.talker.bands import CENTRES, lowest
from sottovoce.lips.talker.restoration import Restoration
from sottovoce.solvers.gmm import GmmFit, fit_gmm

COMPONENTS = 64
FEWEST_BANDS = 8
UNHEARD = 1e-8  #: A band so far below the strongest was not in the training recordings at all.
ABSENT = 1e-5  #: A band so much weaker than the voice would make it is not in the signal.
FLOOR = 3e-3  #: Powers count down to this share of what is typical in their band.
FRAMES_PER_SOUND = 25  #: So many frames tell as much as one independent look at the voice.
ITERATIONS = 9
MOST_FRAMES = 6000
LARGEST_BOOST = 1e4  #: in power, over the gain where the signal is strongest
USUAL_BACKGROUND = 4  #: A background up to this many times the training's is left alone.


@dataclass(frozen=True, eq=False)
class Voice:
    spectrum: Floats  #: (1, bands): the talker's typical band powers
    background: Floats  #: (1, bands): the power between words, on the same scale
    weights: Floats  #: (1, components)
    means: Floats  #: (components, bands), of cepstra relative to ``spectrum``
    variances: Floats  #: (components, bands)

    @classmethod
    def train(cls, powers: list[Floats], seed: int | None) -> "Voice":
        speeches, backgrounds = [], []
        for speech, noise in map(_split, powers):
            level = _typical(speech).sum()
            speeches.append(speech @ lowest().average / level)
            backgrounds.append(noise @ lowest().average / level)
        speech = np.concatenate(speeches)
        spectrum = _typical(speech)
        count = _below_edge(spectrum > UNHEARD * spectrum.max())
        cepstra = np.log(speech / spectrum + FLOOR)[:, :count] @ lowest(count).cosines
        components = int(np.clip(len(cepstra) // 30, 1, COMPONENTS))
        fit = fit_gmm(
            cepstra.astype(np.float32), components, 30, 1e-3, variance_floor=0.03, seed=seed
        )
        rows = np.array([[spectrum], [np.mean(backgrounds, axis=0)]], np.float32)[..., :count]
        return cls(rows[0], rows[1], fit.weights[None], fit.means, fit.variances)

    @property
    def highest_frequency(self) -> float:
        """Of those that the training recordings held, in Hz."""
        return float(CENTRES[self.spectrum.size - 1])

    def restoration(self, power: Floats) -> Restoration:
        """What undoes the colouring of (frames, bins) powers and leaves their loudness alone."""
        level, spread = float(power.mean()), lowest(self.spectrum.size).spread
        speech, noise = _split(power / level)
        speech = speech[:: -(-len(speech) // MOST_FRAMES)]
        gains = np.exp(self._log_gains(speech, noise) @ spread)
        heard, usual = speech.mean(axis=0), self.background[0] @ spread
        # A band that holds only noise must not be raised to the level that speech would have.
        gains *= np.minimum((usual / gains + 4 * np.maximum(heard - noise, 0)) / (noise + 1e-20), 1)
        excess = np.maximum(noise - USUAL_BACKGROUND * usual / gains, 0)
        gains = np.minimum(gains, LARGEST_BOOST * np.exp(heard @ np.log(gains) / heard.sum()))
        return Restoration(np.sqrt(gains * heard.sum() / (heard @ gains)), excess * level)

    def is_sound(self) -> bool:
        """Whether arrays from a file could have come from `train`."""
        count, bands = self.means.shape
        shapes = [(1, bands), (1, bands), (1, count), (count, bands), (count, bands)]
        return (
            [array.shape for array in vars(self).values()] == shapes
            and count > 0
            and FEWEST_BANDS <= bands <= len(CENTRES)
            and all(array.min() > 0 for array in (self.spectrum, self.background, self.variances))
        )

    def _log_gains(self, speech: Floats, noise: Floats) -> Floats:
        bands = lowest(self.spectrum.size)
        mixture = GmmFit(self.weights[0], self.means, self.variances)
        relative, cosines = bands.average / self.spectrum, bands.cosines
        usual = USUAL_BACKGROUND * self.background[0] / self.spectrum[0]
        log_gains = -np.log(_typical(speech @ relative))
        # A telephone, a low sample rate or noise may leave nothing of the voice in the top bands.
        present = speech.mean(axis=0) @ relative > 2 * noise @ relative
        count = _below_edge(present & (log_gains < np.percentile(log_gains, 10) - np.log(ABSENT)))
        log_gains[count:] = log_gains[count - 1]
        guess = None
        for iteration in range(ITERATIONS):
            filtered = np.exp(log_gains @ bands.spread)[:, None] * relative
            heard, noise_level = speech @ filtered, noise @ filtered
            # Up to four fifths of any unusual noise is taken off. The rest stands in for the floor.
            excess = np.maximum(noise_level - usual, 0)
            heard = np.maximum(heard - excess, heard / 5)
            levels = heard + np.maximum(FLOOR - excess / 5, FLOOR / 10)

            # E-step: which sounds these are, and how far each cepstral coefficient is from them.
            logs = np.log(levels)
            logs[:, count:] = (
                logs[:, :count].mean(axis=1, keepdims=True) if guess is None else guess
            )
            cepstra = logs @ cosines
            posteriors = mixture.posteriors(cepstra)
            guess = posteriors @ (self.means @ cosines[count:].T)
            precisions = posteriors @ (1 / self.variances)
            pull = (posteriors @ (self.means / self.variances) - cepstra * precisions).sum(axis=0)
            certainty = precisions.sum(axis=0)

            # M-step: the gains that would close that distance, drawn towards the prior.
            slope = np.maximum((heard / levels).mean(axis=0), 0.1)
            wanted = log_gains + cosines @ (pull / certainty) / slope
            doubt = (cosines * (FRAMES_PER_SOUND / certainty)) @ cosines.T
            doubt = (doubt + np.diag(np.log1p(noise_level) ** 2)) / np.outer(slope, slope)
            wanted, doubt = wanted[:count], doubt[:count, :count]
            level = wanted.mean()
            if iteration % 3 == 0:
                prior = lowest(count).likeliest_prior(wanted - level, doubt)
            log_gains[:count] = level + prior @ np.linalg.solve(prior + doubt, wanted - level)
            log_gains[count:] = log_gains[count - 1]
        return np.asarray(log_gains)


def _split(power: Floats) -> tuple[Floats, Floats]:
    """The frames that hold speech, and the spectrum of the background between them."""
    power = power[power.any(axis=1)].astype(np.float64)
    bands = power @ lowest().average
    loudness = np.log(bands / (bands.mean(axis=0) + 1e-6 * bands.mean()) + 0.01).mean(axis=1)
    quiet, loud = np.percentile(loudness, [5, 95])
    background = power[loudness <= quiet].mean(axis=0) + 1e-14 * power.mean()
    return power[loudness >= quiet + (loud - quiet) / 3], background


def _below_edge(present: NDArray[np.bool_]) -> int:
    """How many bands lie below the signal's upper edge. Two at the edge are only partly there."""
    count = int(np.flatnonzero(present).max(initial=0)) + 1
    return count if count == len(present) else max(count - 2, FEWEST_BANDS)


def _typical(powers: Floats) -> Floats:
    """The squared mean amplitude, which a few loud frames sway less than they do the mean."""
    typical: Floats = np.sqrt(powers).mean(axis=0) ** 2
    return typical + 1e-10 * float(typical.max())
