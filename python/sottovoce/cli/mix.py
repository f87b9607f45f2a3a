"""`sottovoce mix`"""

from pathlib import Path

import click

from sottovoce.cli._shared import EXISTING_FILE, EXISTING_PATH, NEW_PATH, force_option
from sottovoce.evaluation import convolve_corpus, mix_corpus
from sottovoce.simulation.recipes import DISTURBANCES
from sottovoce.simulation.wearer import SENSORS


@click.command("mix")
@click.argument("speech", nargs=-1, required=True, type=EXISTING_PATH)
@click.option("-o", "--output", required=True, type=NEW_PATH, help="The folder for the scenes.")
@click.option(
    "--noise",
    "noises",
    multiple=True,
    type=EXISTING_PATH,
    help="Body and air noise: a file, or a folder to draw from. Repeat for more kinds.",
)
@click.option(
    "--snr",
    "snrs",
    multiple=True,
    type=float,
    metavar="DB",
    help="The body channel's SNR. Repeat for more.  [default: 0]",
)
@click.option(
    "--simulate-body",
    is_flag=True,
    help="The noise was recorded in the air: send it through a random body path.",
)
@click.option(
    "--leak",
    type=float,
    metavar="DB",
    help="The air channel's SNR less the body's: about -30 for a murmur, -10 for a voice.",
)
@click.option(
    "--sensor",
    type=click.Choice(list(SENSORS)),
    help="The speech was recorded in the air: simulate both channels of such a device, at 16 kHz.",
)
@click.option("--murmur", is_flag=True, help="With --sensor: the wearer murmurs the words.")
@click.option(
    "--disturbance",
    "disturbances",
    multiple=True,
    type=click.Choice(list(DISTURBANCES)),
    metavar="NAME",
    help=f"Add a sound to one channel, at the SNR: {', '.join(DISTURBANCES)}. Repeat for more.",
)
@click.option(
    "--training", type=EXISTING_PATH, help="The speaker's other recordings, to name in the list."
)
@click.option(
    "--response",
    "responses",
    multiple=True,
    type=EXISTING_FILE,
    help="An impulse response for each talker, for convolutive mixtures in place of noise.",
)
@click.option(
    "--sensor-snr", type=float, metavar="DB", help="Add white noise this far below each channel."
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@force_option
def command(
    speech: tuple[Path, ...],
    output: Path,
    noises: tuple[Path, ...],
    snrs: tuple[float, ...],
    simulate_body: bool,
    leak: float | None,
    sensor: str | None,
    murmur: bool,
    disturbances: tuple[str, ...],
    training: Path | None,
    responses: tuple[Path, ...],
    sensor_snr: float | None,
    seed: int,
    force: bool,
) -> None:
    """Make noisy scenes from clean SPEECH files or folders, for `evaluate`.

    \b
    sottovoce mix quiet/ --noise street.wav --snr 0 --snr 10 -o scenes/
    sottovoce mix read/ --sensor throat --disturbance steps -o scenes/
    sottovoce mix ann/ bob/ --response left.wav --response right.wav -o scenes/
    """
    simulated = sensor or murmur or disturbances or simulate_body
    if responses and (noises or snrs or simulated or training or leak is not None):
        raise click.UsageError("--response goes with none of the noise options but --sensor-snr.")
    if responses:
        corpus = convolve_corpus(
            speech, responses, output, sensor_snr=sensor_snr, seed=seed, force=force
        )
    elif noises or disturbances:
        corpus = mix_corpus(
            speech,
            noises,
            snrs or [0],
            output,
            simulate_body=simulate_body,
            leak=leak,
            sensor_snr=sensor_snr,
            sensor=sensor,
            murmur=murmur,
            disturbances=disturbances,
            training=training,
            seed=seed,
            force=force,
        )
    else:
        raise click.UsageError("Give a --noise, a --disturbance, or a --response for each talker.")
    click.echo(f"Scenes written: {len(corpus.scenes):,}. Their list is {output / 'scenes.tsv'}")
    for name, reason in corpus.failures.items():
        click.echo(f"{name}: {reason}", err=True)
    if corpus.failures:
        raise click.ClickException(f"{len(corpus.failures):,} could not be mixed.")
