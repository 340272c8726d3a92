from collections import Counter
from textwrap import indent

import click

_COLOURS = {"holds": "green", "updated": "cyan", "stale": "yellow", "failed": "red"}


@click.command()
@click.argument("clauses", nargs=-1, metavar="[CLAUSE]...")
@click.option("--update", is_flag=True, help="Rewrite the generated parts of spec/, if every proof holds.")
def verify(clauses: tuple[str, ...], update: bool) -> None:
    """Prove the specification against the reference code.

    Name clauses or pages to prove only those. Exits 1 if a proof fails or a page is stale.
    """
    from tdspec.literate import verification
    from tdspec.review.catalogue import faults_by_clause

    outcomes = verification.verify(clauses, update, faults_by_clause())
    counts = Counter(outcome.status for outcome in outcomes)
    width = max(len(outcome.clause) for outcome in outcomes)
    # Trouble goes last, where it is seen.
    for outcome in sorted(outcomes, key=lambda outcome: list(_COLOURS).index(outcome.status)):
        status = click.style(f"{outcome.status:9}", fg=_COLOURS[outcome.status])
        if outcome.status in ("holds", "updated"):
            click.echo(f"{status}{outcome.clause:{width}}  {outcome.detail}")
        elif outcome.status == "failed" or not counts["failed"]:
            click.echo(f"{status}{outcome.clause}\n{indent(outcome.detail, ' ' * 9)}")

    click.echo("\n" + ", ".join(f"{count} {status}" for status, count in counts.items()).replace("holds", "hold"))
    if counts["failed"]:
        click.echo("Correct the code or the clause that failed. Until then, --update rewrites nothing.")
    elif counts["stale"]:
        click.echo("The pages differ from what was proved. Rewrite them with: tdspec verify --update")
    if counts["failed"] or counts["stale"]:
        raise SystemExit(1)
