"""Short forms of the names of models and corpora."""

import re


def short_name(name: str) -> str:
    """A hub name without its owner, or a path's last part."""
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1]


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", text)[:48]
