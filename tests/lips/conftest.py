from fractions import Fraction

import av
import numpy as np
import pytest

import sottovoce as sv

RATE = 16_000
VOWELS = [(300, 2300), (700, 1200), (450, 850), (550, 1800)]


def talk(seed, seconds=6, pitch=120):
    """A made-up talker and their 25 Hz track: random vowels, as loud as the mouth is open."""
    rng = np.random.default_rng(seed)
    syllables, openings, widths = [], [], []
    while sum(map(len, syllables)) < seconds * RATE:
        count = int(rng.uniform(0.12, 0.35) * RATE)
        formants = VOWELS[rng.integers(len(VOWELS))]
        frequencies = np.fft.rfftfreq(count, 1 / RATE)
        shape = sum(1 / (1 + ((frequencies - formant) / 150) ** 2) for formant in formants) + 0.03
        pulses = np.diff(np.arange(count + 1) * pitch * rng.uniform(0.8, 1.25) // RATE)
        source = pulses + 0.02 * rng.normal(size=count)
        opening = np.sin(np.linspace(0, np.pi, count)) * rng.choice([0, 0.6, 1, 1])
        syllables.append(
            np.fft.irfft(np.fft.rfft(source - source.mean()) * shape, count) * opening**2
        )
        openings.append(opening)
        widths.append(40 + opening * (formants[1] - 1500) / 150)
    speech, opening, width = (
        np.concatenate(v)[: seconds * RATE] for v in (syllables, openings, widths)
    )
    speech += 1e-3 * speech.std() * rng.normal(size=len(speech))
    frames = np.arange(0, len(speech), RATE // 25)
    height = 2 + 12 * opening[frames] + rng.uniform(0, 0.3, len(frames))
    return speech.astype(np.float32), sv.LipTrack(frames / RATE, width[frames], height)


@pytest.fixture(scope="session", name="talk")
def talk_fixture():
    return talk


@pytest.fixture(scope="session")
def model():
    return sv.LipModel.train(*zip(*(talk(seed, 10) for seed in range(100, 103)), strict=True), RATE)


@pytest.fixture(scope="session")
def write_video():
    def write(
        path, pictures, milliseconds, rotation=0, mirrored=False, sound=None, lost=(), **options
    ):
        """`sound` is stereo, and the samples in `lost` are left out of it."""
        with av.open(str(path), "w", container_options=options) as container:
            stream = container.add_stream("mpeg4", bit_rate=8_000_000)
            stream.height, stream.width = pictures[0].shape[:2]
            stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
            if rotation or mirrored:
                stream.set_display_rotation(rotation, hflip=mirrored)
            if sound is not None:
                codec = "aac" if path.suffix == ".mp4" else "pcm_s16le"
                voice = container.add_stream(codec, RATE, layout="stereo", bit_rate=128_000)
                for start in (start for start in range(0, len(sound), 800) if start not in lost):
                    row = np.float32(sound[start : start + 800]).reshape(1, -1)
                    frame = av.AudioFrame.from_ndarray(row, "flt", "stereo")
                    frame.sample_rate, frame.pts = RATE, start
                    container.mux(voice.encode(frame))
                container.mux(voice.encode())
            for picture, time in zip(pictures, milliseconds, strict=True):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
                frame.pts, frame.time_base = int(time), Fraction(1, 1000)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())

    return write
