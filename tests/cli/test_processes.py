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


def test_a_pipe_answers_before_its_input_ends(noisy):
    with subprocess.Popen([*DENOISE, "-", "-o", "-", "--raw", str(RATE)], **PIPES) as process:
        process.stdin.write(audio.to_pcm16(noisy[:1024]).tobytes())
        process.stdin.flush()
        early = process.stdout.read(2 * (1024 - sv.Denoiser(RATE).latency))
        process.stdin.close()
        speech = np.frombuffer(early + process.stdout.read(), "<i2") / 32768
    assert snr(sv.denoise(*noisy[:1024].T, RATE, method="stream"), speech) > 50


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


@pytest.mark.parametrize("output", ["out.wav", "out.flac", "out.ogg", "out.mp3"])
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
