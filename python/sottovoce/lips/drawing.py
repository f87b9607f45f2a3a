"""Pictures of a lip track and of a video's faces, for checking them by eye."""

from typing import TYPE_CHECKING

import numpy as np

from sottovoce.checks import AnyPath, Floats
from sottovoce.io import audio
from sottovoce.lips.track import LipTrack
from sottovoce.lips.tracking import CORNERS, MIDDLES, Face
from sottovoce.lips.video import pictures
from sottovoce.stft import stft

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH_COLOUR, HEIGHT_COLOUR = "#1f9bf0", "#f0801f"
LONGEST_SHOWN = 20  #: Seconds. In more, syllables could not be told apart.
_RATE, _WINDOW, _HOP = 16_000, 320, 80


def draw(
    track: LipTrack,
    sound: tuple[Floats, int] | None = None,
    video: tuple[AnyPath, Face] | None = None,
    at: float | None = None,
) -> "Figure":
    """The track under the sound's spectrogram, beside the video's frame at ``at`` seconds.

    By default that is the frame in which the mouth is most open.
    """
    from matplotlib.figure import Figure

    frame = int(track.height.argmax() if at is None else abs(track.time - at).argmin())
    moment, first, last = track.time[frame], min(track.time[0], 0), track.time[-1]
    start = max(first, min(moment - LONGEST_SHOWN / 2, last - LONGEST_SHOWN))
    span = start, min(start + LONGEST_SHOWN, last)

    figure = Figure(figsize=(12, 4.5), layout="constrained")
    rows = [["face"] * bool(video) + [name] * 2 for name in ["sound"] * bool(sound) + ["lips"]]
    panels = figure.subplot_mosaic(rows)  # type: ignore[arg-type]
    _curves(panels["lips"], track, span)
    if sound:
        panels["sound"].sharex(panels["lips"])
        _spectrogram(panels["sound"], *sound, span)
    if video:
        panels["lips"].axvline(moment, color="grey", linestyle=":")
        _face(panels["face"], video[0], moment, video[1].points[frame])
    panels["lips"].set_xlim(*span)
    return figure


def who_is_who(faces: list[Face]) -> "Figure":
    """Each face's portrait, under its number and the times between which it is seen."""
    from matplotlib.figure import Figure

    columns = min(len(faces), 6)
    rows = -(-len(faces) // columns)
    figure = Figure(figsize=(2.2 * columns, 2.7 * rows), layout="constrained")
    for number, face in enumerate(faces):
        panel = figure.add_subplot(rows, columns, number + 1)
        panel.imshow(face.portrait)
        panel.set_title(f"Face {number}\n{face.time[0]:.1f} to {face.time[-1]:.1f} s")
        panel.set_axis_off()
    return figure


def _curves(panel: "Axes", track: LipTrack, span: tuple[float, float]) -> None:
    times = np.linspace(*span, 2000)
    width, height = track.at(times).T
    panel.plot(times, width, color=WIDTH_COLOUR, label="width")
    panel.plot(times, height, color=HEIGHT_COLOUR, label="height")
    panel.set(xlabel="Time (s)", ylabel="Inner lips", ylim=(0, None))
    panel.legend(loc="center right")


def _spectrogram(panel: "Axes", samples: Floats, rate: int, span: tuple[float, float]) -> None:
    start, end = (max(round(time * rate), 0) for time in span)
    shown = audio.resample(samples[start:end], rate, _RATE)
    level = 20 * np.log10(abs(stft(shown, _RATE, window=_WINDOW, hop=_HOP, taper="hann")) + 1e-12)
    extent = start / rate, start / rate + level.shape[1] * _HOP / _RATE, 0, _RATE / 2000
    panel.imshow(
        level, "magma", aspect="auto", origin="lower", extent=extent, vmin=level.max() - 75
    )
    panel.set(ylabel="Frequency (kHz)")
    panel.tick_params(labelbottom=False)


def _face(panel: "Axes", video: AnyPath, moment: float, outline: Floats) -> None:
    picture = next(picture for time, picture in pictures(video) if time >= moment)
    rows, columns = picture.shape[:2]
    panel.imshow(picture, extent=(0, columns, rows, 0))
    panel.fill(*outline.T, fill=False, color="white", linewidth=1)
    panel.plot(*outline[CORNERS].T, color=WIDTH_COLOUR)
    panel.plot(*outline[MIDDLES].T, color=HEIGHT_COLOUR)
    (x, y), reach = outline.mean(axis=0), 2.2 * np.ptp(outline, axis=0).max()
    panel.set_xlim(max(x - reach, 0), min(x + reach, columns))
    panel.set_ylim(min(y + reach, rows), max(y - 1.5 * reach, 0))
    panel.set_title(f"{moment:.2f} s")
    panel.set_axis_off()
