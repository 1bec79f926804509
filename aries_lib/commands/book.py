"""`aries book`: build the Jupyter Book from a folder of records."""

import typer

from aries_lib.commands.shared import Records


def book(results: Records = None) -> None:
    """Build the book in _build/html."""
    from aries_lib.study.book import build_book
    from aries_lib.study.folders import published_folder

    typer.echo("Building the book...")
    typer.echo(f"Open {build_book(results or published_folder())}")
