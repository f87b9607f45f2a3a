import os
import re
import signal
import subprocess
import sys
from ctypes.util import find_library
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sottovoce as sv
from sottovoce.cli.live import Monitor
from sottovoce.io import devices

RATE = 16_000

# A sound card that records from one file and plays into another, and no real device.
ALSA = """
pcm.default {{ type null }}
pcm.microphones {{ type file; slave.pcm {{ type null }} file "/dev/null"; infile "{0}/in.raw" }}
pcm.headphones {{ type file; slave.pcm {{ type null }} file "{0}/out.raw" }}
"""


def test_export_writes_the_model_as_a_c_array(cli, model):
    model.save("me.svm")
    cli("export", "me.svm", "-o", "me.h", "--name", "my_voice")
    source = Path("me.h").read_text()
    data = bytes.fromhex("".join(re.findall(r"0x(\w\w),", source)))
    Path("exported.svm").write_bytes(data)
    exported = sv.SpeechModel.load("exported.svm")
    assert_allclose(exported.templates_at(RATE, 512), model.templates_at(RATE, 512), rtol=1e-5)
    assert f"my_voice[{len(data)}]" in source
    assert cli("export", "me.svm", "--name", "my_voice").stdout == source


def test_export_refuses_to_lose_or_garble_anything(cli, model):
    model.save("me.svm")
    Path("me.h").write_text("mine")
    assert "--force" in cli("export", "me.svm", "-o", "me.h", status=1).output
    assert "also an input" in cli("export", "me.svm", "-o", "me.svm", "-f", status=1).output
    assert "C identifier" in cli("export", "me.svm", "--name", "x[1]; int y", status=1).output
    assert "not a sottovoce model" in cli("export", "me.h", status=1).output


@pytest.fixture
def live(tmp_path, scene):
    """Starts `sottovoce live` on a virtual ALSA card whose microphones hear the scene."""
    if sys.platform != "linux" or not find_library("portaudio"):
        pytest.skip("needs ALSA and the libportaudio2 package")
    pytest.importorskip("sounddevice")
    scene[1::-1].T.tofile(tmp_path / "in.raw")
    (tmp_path / "alsa.conf").write_text(ALSA.format(tmp_path))

    def start(options):
        return subprocess.Popen(
            [sys.executable, "-m", "sottovoce", "live", *options.split()],
            env=os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


@pytest.mark.parametrize(("kind", "flag"), [(sv.Denoiser, ""), (sv.Enhancer, "--enhance")])
def test_live_plays_what_the_stream_gives_until_interrupted(live, scene, tmp_path, kind, flag):
    options = f"-i microphones -o headphones --rate {RATE} --body-channel 1 --air-channel 0 {flag}"
    with live(options) as process:
        next(
            line for line in process.stdout if re.match(r"body \[.*air \[.*out \[.*dropouts", line)
        )
        process.send_signal(signal.SIGINT)
        assert re.search(r"Dropouts: \d+", process.stdout.read())
    assert process.returncode == 0

    played = np.fromfile(tmp_path / "out.raw", np.float32).reshape(-1, 2)
    assert_array_equal(played[:, 0], played[:, 1])
    played = np.trim_zeros(played[:, 0], "f")[: 7 * RATE]
    expected = np.trim_zeros(kind(RATE).process(*scene[:2]), "f")
    assert len(played) > 1000
    assert_array_equal(played, expected[: len(played)])


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--list", 0, "headphones"),
        ("-i microphones -o headphones --seconds 0.1", 0, "Denoised"),
        ("-i trombone", 1, "--list"),
        ("--air-channel 0", 1, "different channels"),
    ],
)
def test_live_messages(live, options, status, message):
    with live(options) as process:
        assert message in process.stdout.read()
    assert process.returncode == status


def test_a_device_is_found_by_name_where_several_host_apis_list_it():
    names = ["Headset (USB)", "Speakers", "Headset (USB)", "Speakers", "Array", "Array 2", "Lone"]
    found = [
        {"index": i, "name": name, "max_input_channels": 2 * (name != "Speakers")}
        | {"max_output_channels": 2 * (name == "Speakers")}
        for i, name in enumerate(names)
    ]
    apis = [
        {"name": name, "devices": own, "default_input_device": own[0], "default_output_device": out}
        for name, own, out in [("MME", [0, 1], 1), ("WASAPI", [2, 3, 4, 5], 3), ("ASIO", [6], -1)]
    ]

    def chosen(source, sink=None):
        return [device["index"] for device in devices.choose(found, apis, source, sink)]

    assert chosen(None) == chosen("usb", "speak") == [0, 1]
    assert chosen("usb wasapi") == chosen("usb", "3") == [2, 3]
    assert chosen("array") == [4, 3]
    for name, message in ("arr", "any of 4"), ("lone", "different host"), ("speakers", "no input"):
        with pytest.raises(ValueError, match=message):
            chosen(name)


def test_meters_show_peaks_clipping_and_dropouts():
    monitor = Monitor(sv.Denoiser(RATE), 0, 1)
    heard, played = np.tile(np.float32([0.1, -1]), (128, 1)), np.empty((128, 2), np.float32)
    for status in None, SimpleNamespace(priming_output=False), SimpleNamespace(priming_output=True):
        monitor(heard, played, 128, None, status)
    assert (
        monitor.meters()
        == "body [#####   ]  -20  air [########] CLIP  out [#####   ]  -20  dropouts 1"
    )
