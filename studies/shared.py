"""What the studies share: steps that run once, and Markdown tables."""

import json

import gitvec


def once(output, make, source, **options):
    """Build a data set or train a model unless `output` holds a finished one."""
    try:
        (gitvec.load_model if make is gitvec.train else gitvec.Dataset)(output)
    except gitvec.GitvecError:
        make(source, output, **options)
    return output


def remembered(path, compute, *arguments):
    path = path.with_name(f"{path.name}.json")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute(*arguments)))
    return json.loads(path.read_text())


def table(header, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])
