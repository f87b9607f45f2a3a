import numpy as np
import pytest
import soundfile

import sottovoce as sv
from bench.quality import faces
from sottovoce.evaluation import mix_sources, si_sdr
from sottovoce.io import audio

RATE = 16_000


def mixed(*sources, channels=None):
    """Each source reaches each microphone with another delay and gain."""
    responses = np.zeros((len(sources), 8, channels or len(sources)))
    for source, microphone in np.ndindex(len(sources), responses.shape[2]):
        delay = microphone * (1 + 3 * source) % 8
        responses[source, delay, microphone] = (0.5 + 0.5 * source) ** microphone
    return mix_sources(sources, responses, sensor_snr=50).noisy[: len(sources[0])].astype("f4")


@pytest.fixture(scope="module")
def scene(talk):
    (speech, lips), (other, other_lips) = talk(0), talk(1)
    return mixed(speech, other), [(speech, lips), (other, other_lips)]


@pytest.mark.parametrize("method", ["auto", "auxiva"])
def test_each_face_gets_its_own_voice(scene, model, method):
    mixture, talkers = scene
    for speech, lips in talkers:
        voice = sv.extract(mixture, RATE, lips, model, method)
        assert (voice.dtype, voice.shape) == (np.float32, speech.shape)
        assert si_sdr(speech, voice) > 12


def test_the_papers_way_is_its_ica_and_then_its_gain(scene, model):
    mixture, [(speech, lips), _] = scene
    outputs = sv.separate(mixture, RATE, method="ica", window=320).T
    expected = sv.rescale(max(outputs, key=lambda y: si_sdr(speech, y)), RATE, lips, model, "paper")
    assert si_sdr(expected, sv.extract(mixture, RATE, lips, model, "paper")) > 40


def test_no_guess_when_the_face_is_not_in_the_mixture(scene, model, talk):
    mixture, [(_, lips), _] = scene
    still = sv.LipTrack(lips.time, *np.ones((2, len(lips))))
    for samples, track in [(mixture, talk(2)[1]), (mixture, still), (0 * mixture, lips)]:
        with pytest.raises(sv.NoMatchError, match="No output matches the face"):
            sv.extract(samples, RATE, track, model)


@pytest.mark.parametrize(
    "change",
    [
        lambda t, w, h: (t + 0.2, w, h),
        lambda t, w, h: (t - 0.2, w, h),
        lambda t, w, h: (t, 2 * w, 2 * h),
        lambda t, w, h: (t[:90], w[:90], h[:90]),
        lambda t, w, h: (t, w, np.where((t > 2) & (t < 3.5), np.nan, h)),
        lambda t, w, h: (
            u := np.linspace(0, 2.4, 300) ** 2,
            np.interp(u, t, w),
            np.interp(u, t, h),
        ),
    ],
    ids=["late", "early", "closer", "shorter", "gap", "variable rate"],
)
def test_imperfect_video(scene, model, change):
    mixture, [(speech, lips), _] = scene
    track = sv.LipTrack(*change(lips.time, lips.width, lips.height))
    assert si_sdr(speech, sv.extract(mixture, RATE, track, model, undo_colouring=False)) > 20


def test_a_lone_talker_a_faint_one_and_one_of_three(model, talk):
    speech, lips = talk(0)
    others = [talk(seed, pitch=200)[0] for seed in (1, 2)]
    for mixture in mixed(speech, channels=2), mixed(speech, 6 * others[0]), mixed(speech, *others):
        voice = sv.extract(mixture, RATE, lips, model, undo_colouring=False)
        assert si_sdr(speech, voice) > 10
        assert voice.std() == pytest.approx(speech.std(), rel=0.2)


@pytest.mark.parametrize("length", [0, 100])
def test_less_than_a_frame_passes_through(scene, model, length):
    mixture, [(_, lips), _] = scene
    voice = sv.extract(mixture[:length], RATE, lips, model)
    np.testing.assert_allclose(voice, mixture[:length, 0], atol=1e-6)


def test_swapped_bins_are_mended(scene, model):
    mixture, [(speech, lips), _] = scene
    assert si_sdr(speech, faces.extract_after_swap(mixture, lips, model, mend=False)) < 6
    assert si_sdr(speech, faces.extract_after_swap(mixture, lips, model, mend=True)) > 18


def test_the_last_step_is_rescale(scene, model):
    mixture, [(_, lips), _] = scene
    mixture = audio.resample(mixture, RATE, 44_100).astype(np.float64)
    heard = sv.extract(mixture, 44_100, lips, model, "ica", undo_colouring=False)
    voice = sv.extract(mixture, 44_100, lips, model, "ica")
    assert (voice.dtype, len(voice)) == (np.float64, len(mixture))
    assert si_sdr(sv.rescale(heard, 44_100, lips, model), voice) > 40


def test_a_face_that_is_seen_only_late_in_a_long_recording(model, talk):
    speech, lips = talk(0, 8)
    speech = np.pad(speech, (70 * RATE, 0))
    mixture = audio.resample(mixed(speech, talk(1, 78)[0]), RATE, 8000)
    late = sv.LipTrack(lips.time + 70, lips.width, lips.height)
    voice = sv.extract(mixture, 8000, late, model, "ica")
    assert si_sdr(audio.resample(speech, RATE, 8000), voice) > 10


def test_command_line(scene, model, cli, talk, tmp_path):
    mixture, [(_, lips), _] = scene
    soundfile.write("mix.wav", mixture, RATE, "FLOAT")
    model.save("face.svm")
    lips.save("face.csv")
    talk(2)[1].save("absent.csv")
    command = "separate", "mix.wav", "--model", "face.svm", "--lips"
    cli(*command, "face.csv", "-o", "voice.wav")
    assert si_sdr(sv.extract(mixture, RATE, lips, model), soundfile.read("voice.wav")[0]) > 60
    assert "No output matches" in cli(*command, "absent.csv", "-o", "no.wav", status=1).output
    assert not (tmp_path / "no.wav").exists()


@pytest.mark.parametrize("count", [4, pytest.param(100, marks=pytest.mark.slow)])
def test_picks_the_right_real_talker(shared, count):
    verdicts = [faces.verdict(trial, trial.lips) for _, trial in faces.picking_trials(count)]
    assert verdicts.count("right") >= 0.98 * count


@pytest.mark.parametrize("count", [4, pytest.param(100, marks=pytest.mark.slow)])
def test_picks_a_real_talker_with_no_model_of_their_face(shared, count):
    trials = faces.picking_trials(count, 6 * RATE)
    verdicts = [faces.verdict_on_a_stranger(trial, trial.lips) for _, trial in trials]
    assert verdicts.count("right") + verdicts.count("weak") >= 0.97 * count


def test_with_no_model_the_voice_is_one_of_the_outputs_untouched(shared):
    trial = faces.trial(0, "s4", "s1", "room_a", 30, 6 * RATE)
    outputs = sv.separate(trial.mixture, RATE, dereverberate=True).T
    voice = sv.extract(trial.mixture, RATE, trial.lips, dereverberate=True)
    np.testing.assert_array_equal(voice, max(outputs, key=lambda y: faces.preference(trial, y)))


def test_a_weak_match_gives_the_voice_and_a_warning(scene, model, rng):
    mixture, [(speech, lips), _] = scene
    sizes = abs(np.array([lips.width, lips.height]) + 12.5 * rng.normal(size=(2, len(lips))))
    with pytest.warns(UserWarning, match="is weak"):
        voice = sv.extract(mixture, RATE, sv.LipTrack(lips.time, *sizes), model)
    assert si_sdr(speech, voice) > 12
