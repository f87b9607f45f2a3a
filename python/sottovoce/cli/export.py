import re
from pathlib import Path

import click

from sottovoce import files
from sottovoce.cli._shared import EXISTING_FILE, NEW_PATH, force_option
from sottovoce.denoising.speech_model import SpeechModel

_BYTES_PER_LINE = 16


def c_source(data: bytes, name: str) -> str:
    lines = (data[i : i + _BYTES_PER_LINE] for i in range(0, len(data), _BYTES_PER_LINE))
    rows = "".join(f"  0x{line.hex(' ').replace(' ', ', 0x')},\n" for line in lines)
    return (
        "/* A speech model, written by `sottovoce export`. Use it as\n"
        f" *   config.model = {name};\n"
        f" *   config.model_size = sizeof {name}; */\n"
        "#pragma once\n\n"
        f"static const unsigned char {name}[{len(data)}] = {{\n{rows}}};\n"
    )


@click.command("export")
@click.argument("model", type=EXISTING_FILE)
@click.option("-o", "--output", type=NEW_PATH, help="The header to write.  [default: print it]")
@click.option("--name", default="sottovoce_model", show_default=True, help="The array's name.")
@force_option
def command(model: Path, output: Path | None, name: str, force: bool) -> None:
    """Write a speech model as a C array, for firmware."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(f"--name is {name!r}, which is not a C identifier. Try my_voice.")
    source = c_source(SpeechModel.load(model).to_file().to_bytes(), name)
    if output is None:
        click.echo(source, nl=False)
        return
    files.check_output(output, [model], force=force)
    with files.atomic(output) as partial:
        partial.write_text(source, encoding="ascii")
