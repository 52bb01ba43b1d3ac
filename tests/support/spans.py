"""Picks spans out of a trace's rows."""

from support.client_truth import start_us


def spans(rows, name=None, **columns):
    """The spans called NAME, or all, that have these COLUMNS, in the order of their starts."""
    wanted = {"type": "span", **({"probe": name} if name else {}), **columns}
    return sorted((row for row in rows if wanted.items() <= row.items()), key=start_us)
