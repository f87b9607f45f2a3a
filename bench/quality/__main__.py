"""Run the experiments and rewrite their tables and plots in the docs."""

import pkgutil
from importlib import import_module

import click

from bench.quality import experiments, pages
from bench.quality.places import ROOT, SHARED

NAMES = [module.name for module in pkgutil.iter_modules(experiments.__path__)]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
def main(names):
    """Regenerate the quality tables and plots in the docs: all of them, or those named."""
    if not SHARED.is_dir():
        raise click.ClickException(f"The experiments read their recordings from {SHARED}.")
    for name in names or NAMES:
        click.secho(name, bold=True)
        for block, markdown in import_module(f"{experiments.__name__}.{name}").run().items():
            page = pages.rewrite(block, markdown)
            click.echo(f"\n{page.relative_to(ROOT)}: {block}\n{markdown}\n")


if __name__ == "__main__":
    main()
