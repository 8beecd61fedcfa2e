"""gitvec cluster"""

from typing import Annotated, Literal

from typer import Option

import gitvec
from gitvec.cli import console, options
from gitvec.report.formats import format_of


def cluster(
    index: options.Index,
    clusters: Annotated[int | None, Option(min=1, metavar="N", help="[default: see --count-by]")] = None,
    count_by: Annotated[
        Literal["silhouette", "elbow"] | None, Option(help="How their number is chosen. [default: silhouette]")
    ] = None,
    weights: options.Weights = "1,1,1",
    topics: Annotated[
        Literal["phrase", "terms", "lda"] | None, Option(help="How clusters are named. [default: phrase]")
    ] = None,
    plain: Annotated[bool, Option("--plain", help="Cluster the vectors as they are, like the paper.")] = False,
    seed: options.Seed = 0,
    format: options.Format = None,
    output: options.Output = None,
    quiet: options.Quiet = False,
) -> None:
    """Group the repositories of an index, name each group, and find near-duplicates."""
    format_name = format_of(format, output)
    with console.results(output) as stream:
        found = gitvec.cluster(
            index,
            clusters=clusters,
            count_by=count_by,
            weights=options.weights(weights),
            topics=topics,
            plain=plain,
            map=format_name == "html",
            seed=seed,
        )
        if format_name == "table":
            from gitvec.report.terminal.repo_tables import print_clusters

            print_clusters(found, stream)
        elif format_name == "html":
            from gitvec.report.atlas import atlas_page

            stream.write(atlas_page(found))
        else:
            console.write(found.records, gitvec.ClusterRecord, format_name, stream)
    console.skipped(found.skipped)
    sizes = f"{console.counted(len(found.clusters), 'cluster')}, and {len(found.coarse)} at the coarse cut"
    twins = f"{console.counted(len(found.duplicates), 'group')} of near-duplicates"
    console.note(f"{console.counted(len(found.records), 'repository')} in {sizes}; {twins}", quiet)
