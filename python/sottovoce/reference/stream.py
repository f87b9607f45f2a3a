"""The causal denoiser at 16 kHz, on sound with no faults. docs/methods.md has the equations."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sottovoce.checks import Complexes, Floats
from sottovoce.reference.wearer import WearerModel, bounded, observe, pool
from sottovoce.solvers.wearer import BAND_EDGES, BANDS

RATE, WINDOW, VERDICT = 16_000, 512, 256
_FLOOR = 1e-12
_BAND_OF_BIN = np.repeat(np.arange(BANDS), np.diff(BAND_EDGES))


def denoise(body: Floats, air: Floats, weights: Floats, hop: int, partitions: int) -> Floats:
    """The speech in ``body``, less its last hop. ``air`` is (samples, references)."""
    signals = np.pad([_levelled(x, hop) for x in (body, *air.T)], [(0, 0), (WINDOW - hop, 0)])
    analysis, synthesis = _windows(hop)
    canceller, listener = Canceller(hop, partitions, air.shape[1]), Listener(weights, air.shape[1])
    suppressor, completion, restraint = Suppressor(), Completion(), Restraint()
    prediction, noise = np.zeros(signals.shape[1]), np.zeros(signals.shape[1])
    for end in range(WINDOW, signals.shape[1] + 1, hop):
        heard, frame = end - WINDOW + hop, slice(end - WINDOW, end)
        complete = slice(end - hop - canceller.ahead, end - canceller.ahead)
        prediction[complete.start : end] = canceller.predict(signals[1:, frame])
        completion.apply(signals[0, frame], prediction[frame], hop)
        frames = np.vstack([signals[:, frame], prediction[frame]])
        y, *references, d = np.fft.rfft(frames * analysis)[:, :-1]
        d *= min(4 * _power(y).sum() / (_power(d).sum() + _FLOOR), 1)
        if heard % VERDICT == 0:
            listener.listen(y, np.array(references), y - d, learning=heard >= WINDOW)
        if heard >= WINDOW:
            bins = _BAND_OF_BIN[:: WINDOW // (2 * hop)]
            coupling = np.exp(_smoothed(listener.coupling.mean) / 2)[:, bins]
            canceller.adapt((signals[0] - prediction)[complete], listener.weights[bins], coupling)
        if heard >= VERDICT:
            power = pool(_power(y - d), 1)
            if heard % VERDICT == 0:
                suppressor.learn(listener, power)
            gain = suppressor.gains(listener, power)[_BAND_OF_BIN]
            blend = listener.verdict[3, _BAND_OF_BIN]
            rest = y - gain * (y - blend * d)
            rest *= restraint.share(_power(rest).sum(), _power(y).sum(), hop)
            noise[end - 2 * hop : end] += synthesis * np.fft.irfft(rest, WINDOW)[-2 * hop :]
    return (body - np.ptp(body[:hop]) * noise[WINDOW - hop :])[:-hop]


class Canceller:
    """Arrays are (partitions, bins, references), and the covariance has references twice."""

    def __init__(self, hop: int, partitions: int, references: int) -> None:
        self.hop, self.ahead, self.turn = hop, hop * 3 // 4, 0
        self.filter, self.trend, self.air = np.zeros((3, partitions, hop, references), complex)
        decay = np.exp(-hop / RATE / 0.022)
        self.identity = np.eye(references)
        powers = 0.8 * (1 - decay) * decay ** np.arange(partitions)
        self.prior = powers[:, None, None, None] * self.identity
        self.covariance = self.prior + np.zeros((hop, 1, 1), complex)
        self.error_power = np.zeros(hop)

    def predict(self, air: Floats) -> Floats:
        """The hop that is now complete, and what is known of the samples after it."""
        hop = self.hop

        def pushed(block: Floats) -> Complexes:
            return np.concatenate([np.fft.rfft(block, 2 * hop).T[None, :hop], self.air[:-1]])

        self.air = pushed(air[:, -2 * hop :])
        spectra = np.sum(self.filter * [self.air, pushed(air[:, -hop:])], axis=(1, 3))
        return np.fft.irfft(spectra, 2 * hop)[:, hop:].ravel()[: hop + self.ahead]

    def adapt(self, residual: Floats, weights: Floats, coupling: Floats) -> None:
        hop, scale = self.hop, coupling.T
        drift, recent, quick = (_step(hop, seconds) for seconds in (6, 0.1, 0.014))
        error = np.fft.rfft(np.pad(residual, (hop, 0)))[:hop]
        self.error_power += quick * (_smoothed(_power(error)) - self.error_power)

        growth = (drift * _power(self.filter) + 7 * _power(self.trend)) / scale**2
        room = 20 - np.einsum("lkii->lki", self.covariance - self.prior).real
        p = self.covariance + np.minimum(growth, room)[..., None] * self.identity
        x = self.air * scale
        v = np.einsum("lkij,lkj->lki", p, x.conj())
        expected = np.sum(x * v, axis=(0, 2)).real
        step = weights / (weights * expected + 3 * self.error_power + 2 * _FLOOR)
        change = 2 * v * scale * (step * error)[:, None]
        keep = 20 / np.max(_power(self.filter) / scale**2, axis=(0, 2), initial=20)[:, None]
        self.filter = keep * self.filter + change
        self.trend = keep * (self.trend + recent * (change - self.trend))
        p = p - 0.45 * np.einsum("k,lki,lkj->lkij", step, v, v.conj())
        self.covariance = p + drift * (self.prior - p)

        partition, reference = divmod(self.turn, len(coupling))
        spectrum = self.filter[partition % len(self.filter), :, reference]
        spectrum[:] = np.fft.rfft(np.fft.irfft(spectrum, 2 * hop)[:hop], 2 * hop)[:hop]
        self.turn += 1


class Listener:
    """The wearer model, its hint, and what it tells the canceller."""

    def __init__(self, weights: Floats, references: int) -> None:
        self.model, self.echoing_air = WearerModel(weights), np.zeros(BANDS)
        self.coupling, self.residue = LevelRatio((references, BANDS)), LevelRatio((BANDS,))

    def listen(self, y: Complexes, references: Complexes, c: Complexes, learning: bool) -> None:
        seen = observe(y[None], references[:1], c[None], y[None])[0]
        self.echoing_air += _step(VERDICT, 0.02) * (seen[1] - self.echoing_air)
        residue = np.log((seen[4] + _FLOOR) / (self.echoing_air + _FLOOR))
        seen[6] = bounded(residue - self.residue.mean) * (self.residue.filled > 0)
        self.verdict, _ = self.model.verdict(self.model.features(seen, VERDICT / RATE))

        body, air = self.verdict[:2]
        overall = np.mean((body * air)[3:48])
        doubts = 0.6 * _odds(np.minimum(body, 0.98)) + 3 * _odds(air) + 10 * _odds(body * air)
        self.weights = 1 / (1 + doubts + 100 * overall * _odds(overall))
        if learning:
            noise_only = (self.weights + 0.05) * (1.05 - body)
            ratios = np.log((seen[0] + _FLOOR) / (pool(_power(references), 1) + _FLOOR))
            self.coupling.follow(ratios, _step(VERDICT, 1), noise_only, 0.25)
            self.residue.follow(residue, _step(VERDICT, 0.5), noise_only, 0.5)


class Suppressor:
    """The online IS-NTF that has a say in a murmur's gains."""

    def __init__(self) -> None:
        self.activations, self.spectrum, self.noise = np.zeros((3, BANDS))
        self.sums, self.shares, self.filled = np.zeros((2, BANDS)), np.zeros(2), 0.0

    def learn(self, listener: Listener, power: Floats) -> None:
        (body, air, gain, _), heard = listener.verdict, listener.echoing_air
        own = self.activations * self.spectrum / self._modelled()
        gain = gain + 0.4 * self.filled * self._murmuring() * (own - gain)
        self.filled += _step(VERDICT, 1) * (1 - self.filled)
        terms = np.array([(1 - gain) * power, heard]) / (self._modelled() + 0.1 * power)
        self.sums += _step(VERDICT, 0.5) * (terms - self.sums)
        self.noise = 1.5 * self.sums[0] / (self.sums[1] + _FLOOR) * heard
        self.spectrum += _step(VERDICT, 2) * (_smoothed(gain * power, 4) - self.spectrum)
        self.shares += _step(VERDICT, 1) * (
            np.mean([body[3:48], (body * air)[3:48]], 1) - self.shares
        )

    def gains(self, listener: Listener, power: Floats) -> Floats:
        gain = listener.verdict[2]
        self.activations += 0.03 * power.sum() / (self.spectrum.sum() + _FLOOR)
        share = self.spectrum / self._modelled()
        wanted = _smoothed(self.activations * share * power / self._modelled(), 4)
        self.activations = 0.75 * wanted / (_smoothed(share, 4) + _FLOOR)
        speech, noise = np.sqrt([gain * self.activations * self.spectrum, (1 - gain) * self.noise])
        joint = (speech + _FLOOR * gain) / (speech + noise + _FLOOR)
        return np.asarray(gain + self._murmuring() * (joint - gain))

    def _murmuring(self) -> float:
        return float(1 / (1 + (self.shares[1] / (self.shares[0] / 4 + _FLOOR)) ** 4))

    def _modelled(self) -> Floats:
        return np.asarray(self.activations * self.spectrum + self.noise + _FLOOR)


class Completion:
    """Stands in for the part of the newest samples' prediction that is still to come."""

    early = late = 0.0

    def apply(self, body: Floats, prediction: Floats, hop: int) -> None:
        residual, count, step = body - prediction, hop // 2, _step(hop, 1)
        self.late += step * (np.sum(residual[-hop - count : -hop] ** 2) - self.late)
        left = np.sqrt(min(self.late / (self.early + _FLOOR), 1))
        self.early += step * (np.sum(residual[-count:] ** 2) - self.early)
        prediction[-count:] += (1 - left) * residual[-count:]


class Restraint:
    """Limits how fast the noise that is removed may grow."""

    peak = 0.0

    def share(self, noise: float, whole: float, hop: int) -> float:
        most = 16 * self.peak + 0.005 * whole + _FLOOR
        risen = self.peak + _step(hop, 0.3) * (min(noise, most) - self.peak)
        self.peak = max(risen, (1 - _step(hop, 3)) * self.peak)
        return float(np.sqrt(most / max(noise, most)))


class LevelRatio:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.mean: Floats = np.zeros(shape)
        self.filled: Floats = np.zeros(shape)

    def follow(self, ratio: Floats, step: float, weights: Floats, rise: float) -> None:
        self.mean = np.where(self.filled > 0, self.mean, ratio)
        self.filled += step * weights * (1 - self.filled)
        change, usual = ratio - self.mean, step * weights / self.filled
        steps = np.where(change > 0, rise * (usual + 0.15 * step), usual + step * (change / 6) ** 4)
        self.mean += change * np.minimum(steps, 1)


def _levelled(samples: Floats, hop: int) -> Floats:
    """Less its running mean, in units of the first hop's span."""
    hops, offset, filled = samples.astype(float).reshape(-1, hop), 0.0, 0.0
    for piece in hops:
        filled += _step(hop, 1) * (1 - filled)
        offset += _step(hop, 1) / filled * (piece.mean() - offset)
        piece[:] -= offset
    return np.asarray(hops.ravel() / float(np.ptp(samples[:hop])))


def _windows(hop: int) -> tuple[Floats, Floats]:
    def rise(size: int) -> Floats:
        return np.asarray(np.sin(np.pi / 2 * (np.arange(size) + 0.5) / size))

    analysis = np.r_[rise(WINDOW * 3 // 4) ** 2.6, rise(WINDOW // 4)[::-1] ** 0.41]
    entering = np.r_[rise(hop // 2) ** 2, np.ones(hop // 2)]
    return analysis, np.r_[entering, 1 - entering] / analysis[-2 * hop :]


def _smoothed(values: Floats, reach: int = 1) -> Floats:
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(reach, reach)], "edge")
    return np.asarray(sliding_window_view(padded, 2 * reach + 1, axis=-1).mean(axis=-1))


def _odds(share: Floats) -> Floats:
    return share / (1.001 - share)


def _power(spectra: Complexes) -> Floats:
    return np.asarray(spectra.real**2 + spectra.imag**2)


def _step(samples: int, seconds: float) -> float:
    return samples / (samples + seconds * RATE)
