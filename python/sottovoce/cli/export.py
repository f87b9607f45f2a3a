import re
from pathlib import Path

import click

from sottovoce.cli._shared import EXISTING_FILE, NEW_PATH, force_option
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.io import files

_RATE = 16_000
_WINDOW_SECONDS = 0.032
_BYTES_PER_LINE = 16


def c_source(model: SpeechModel, name: str) -> str:
    """A model file as a C array, reduced to 8 kHz and to the detail of a 32 ms window."""
    rate = min(model.rate, _RATE)
    window = 2 * round(rate * _WINDOW_SECONDS / 2)
    reduced = SpeechModel(model.templates_at(rate, window), rate, window, window // 2)
    data = reduced.to_file().to_bytes()
    lines = (data[i : i + _BYTES_PER_LINE] for i in range(0, len(data), _BYTES_PER_LINE))
    rows = "".join(f"  0x{line.hex(' ').replace(' ', ', 0x')},\n" for line in lines)
    return (
        "/* A speech model, written by `sottovoce export`. Use it as\n"
        f" *   recording.model = {name};\n"
        f" *   recording.model_size = sizeof {name}; */\n"
        "#pragma once\n\n"
        f"static const unsigned char {name}[{len(data)}] = {{\n{rows}}};\n"
    )


@click.command("export")
@click.argument("model", type=EXISTING_FILE)
@click.option("-o", "--output", type=NEW_PATH, help="The header to write.  [default: print it]")
@click.option("--name", default="sottovoce_model", show_default=True, help="The array's name.")
@force_option
def command(model: Path, output: Path | None, name: str, force: bool) -> None:
    """Write a speech model as a C array, for sottovoce_denoise. A stream needs none."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(f"--name is {name!r}, which is not a C identifier. Try my_voice.")
    source = c_source(SpeechModel.load(model), name)
    if output is None:
        click.echo(source, nl=False)
        return
    files.check_output(output, [model], force=force)
    files.write_text(output, [source])
