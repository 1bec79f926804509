"""`aries results`: every score, one to a row."""

import typer

from aries_lib.commands.shared import Output, Records, write_csv


def write_results(results: Records = None, output: Output = None) -> None:
    """Write every score, one to a row."""
    from aries_lib.figures.scores import results_table
    from aries_lib.study.records import all_records

    table = results_table(all_records(results))
    if table.empty:
        typer.echo("There are no records in that folder. `aries run` makes them.", err=True)
    write_csv(output, list(table.columns), table.itertuples(index=False))
