"""`sottovoce denoise` as a real process: pipes, signals, a full disk and a cap on memory."""

import io
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce.evaluation import snr
from sottovoce.io import audio
from sottovoce.io.encoding import to_pcm

resource = pytest.importorskip("resource")
RATE = 16000
DENOISE = [sys.executable, "-m", "sottovoce", "denoise"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def write_long(path, noisy, seconds, rate=RATE):
    piece = audio.resample(noisy, RATE, rate)
    with audio.writer(path, rate, (seconds * rate, 2)) as append:
        for _ in range(seconds * rate // len(piece)):
            append(piece)


@pytest.mark.parametrize(("options", "method"), [([], "stream"), (["--method=auto"], "auto")])
def test_wav_in_and_out_of_pipes(take, noisy, options, method):
    wav = bytearray(Path(take).read_bytes())
    wav[4:8] = wav[40:44] = b"\xff" * 4  # The lengths that a live recorder writes.
    output = subprocess.check_output([*DENOISE, "-", "-o", "-", *options], input=wav)
    speech, rate = soundfile.read(io.BytesIO(output))
    assert rate == RATE
    assert snr(sv.denoise(*noisy.T, RATE, method=method), speech) > 60


def live_wav(take, stated=0x7FFFFFFF):
    """The header that a recorder sends before it knows the length."""
    return Path(take).read_bytes()[:40] + stated.to_bytes(4, "little")


@pytest.mark.parametrize("raw", [True, False])
def test_a_pipe_answers_before_its_input_ends(take, noisy, raw):
    options = ["--raw", str(RATE)] if raw else []
    with subprocess.Popen([*DENOISE, "-", "-o", "-", *options], **PIPES) as process:
        process.stdin.write((b"" if raw else live_wav(take)) + to_pcm(noisy[:1024]).tobytes())
        process.stdin.flush()
        process.stdout.read(0 if raw else 44)
        early = process.stdout.read(2 * (1024 - sv.Denoiser(RATE).latency))
        process.stdin.close()
        speech = np.frombuffer(early + process.stdout.read(), "<i2") / 32768
    assert snr(sv.denoise(*noisy[:1024].T, RATE, method="stream"), speech) > 50


def test_ctrl_c_finishes_a_live_recording(take, noisy):
    with subprocess.Popen([*DENOISE, "-", "-o", "kept.wav", "--noise", "-"], **PIPES) as process:
        process.stdin.write(live_wav(take) + to_pcm(noisy[:8192]).tobytes())
        process.stdin.flush()
        process.stdout.read(44 + 2 * (8192 - sv.Denoiser(RATE).latency))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    expected = sv.denoise(*noisy[:8192].T, RATE, method="stream")
    assert snr(expected, soundfile.read("kept.wav")[0]) > 50


def test_standard_input_is_never_replaced(take):
    with Path(take).open("rb") as source:
        run = subprocess.run([*DENOISE, "-", "-fo", take], stdin=source, capture_output=True)
    assert b"is also an input" in run.stderr
    assert soundfile.info(take).channels == 2


@pytest.mark.slow
def test_a_pipe_and_its_output_may_pass_4_gib(cli):
    rate, seconds = 384_000, 1400
    soundfile.write("take.wav", np.zeros((0, 2)), rate, "DOUBLE")
    header = Path("take.wav").read_bytes()[:-4] + (1 << 31).to_bytes(4, "little")
    arguments = [*DENOISE, "-", "-o", "out.wav", "--method", "auto"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE) as process:
        process.stdin.write(header)
        second = np.tile([0.25, 0], rate).tobytes()  # A dead air channel, which is quick.
        for _ in range(seconds):
            process.stdin.write(second)
    assert process.returncode == 0
    with soundfile.SoundFile("out.wav") as file:
        assert (file.format, file.frames) == ("RF64", seconds * rate)
        file.seek(-1, soundfile.SEEK_END)
        assert file.read() == pytest.approx([0.25])
    Path("out.wav").unlink()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("arguments", [["in/long.wav", "-o", "out/long.wav"], ["in", "-o", "out"]])
def test_a_stopped_run_leaves_no_output(cli, noisy, stop, arguments):
    write_long("in/long.wav", noisy, 600)
    with subprocess.Popen([*DENOISE, *arguments, "--method=ntf"]) as process:
        while process.poll() is None and not any(Path().glob("out/*")):
            time.sleep(0.02)
        process.send_signal(stop)
    assert process.returncode == (1 if stop == signal.SIGINT else -stop)
    left = [path.name for path in Path("out").iterdir()]
    assert all(stop == signal.SIGKILL and name.startswith(".partial") for name in left)


@pytest.mark.parametrize("output", ["out.wav", "out.flac", "out.ogg", "out.mp3", "out.m4a"])
def test_a_full_disk_keeps_the_old_output(take, output):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    Path(output).write_text("the last good result")
    run = subprocess.run(
        [*DENOISE, take, "-fo", output], preexec_fn=fill_disk, capture_output=True, text=True
    )
    assert run.returncode == 1
    assert run.stderr.startswith(f"Error: {output}")
    assert "File too large" in run.stderr
    assert Path(output).read_text() == "the last good result"
    assert len(list(Path().iterdir())) == 2


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_an_hour_at_48_khz_fits_under_a_cap_on_memory(cli, noisy, monkeypatch):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20))

    write_long("hour.wav", noisy, 3600, 48000)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # It reserves memory that it never touches.
    subprocess.run([*DENOISE, "hour.wav", "-o", "out.wav"], preexec_fn=cap, check=True)
    assert soundfile.info("out.wav").frames == 3600 * 48000
    Path("hour.wav").unlink()
