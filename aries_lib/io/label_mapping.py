"""labels.yml: what a corpus's own labels mean. It lies in the corpus's folder, or beside its file."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import yaml

from aries_lib.errors import AriesError
from aries_lib.io.reading import read_text
from aries_lib.labels import IGNORE, SYNONYMS

FILE_NAME = "labels.yml"
LabelMapping = Mapping[str, str]
# More unknown labels than this are a column of something else.
_MOST_LISTED = 50


def read_mapping(source: Path, allowed: Collection[str] = ()) -> dict[str, str]:
    """Keys are in lower case, and so are the values if only some are `allowed`. Empty if there is no such file."""
    path = (source if source.is_dir() else source.parent) / FILE_NAME
    if not path.is_file():
        return {}
    try:
        # Composed and not loaded: no and 1 stay text, a repeated key shows, and an alias never expands.
        root = yaml.compose(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise AriesError(f"{path}: not valid YAML. Mend it: {' '.join(str(error).split())}") from None
    if root and not isinstance(root, yaml.MappingNode):
        raise AriesError(f"{path}: write a line for each of your labels, as in 'pro: inference'.")
    mapping: dict[str, str] = {}
    for key, value in root.value if root else []:
        place = f"{path}, line {key.start_mark.line + 1}"
        if not all(isinstance(own, yaml.ScalarNode) and own.value.strip() for own in (key, value)):
            raise AriesError(f"{place}: write one label on each side, as in 'pro: inference'.")
        theirs, ours = key.value.strip().lower(), value.value.strip()
        if theirs in mapping:
            raise AriesError(f"{place}: {key.value!r} is mapped twice. Keep one line for it.")
        if allowed and ours.lower() not in allowed:
            raise AriesError(f"{place}: unknown label {ours!r}. Use one of: {', '.join(allowed)}.")
        mapping[theirs] = ours.lower() if allowed else ours
    return mapping


def relation_mapping(source: Path) -> dict[str, str]:
    return {key: SYNONYMS.get(own, own) for key, own in read_mapping(source, [*SYNONYMS, IGNORE]).items()}


def check_labels(
    found: Iterable[tuple[str, str]], known: Collection[str], kind: str = "label", remedy: str = ""
) -> None:
    """Refuse all the unknown labels at once, each with the first place that has it.

    Args:
        found: A place, such as "pairs.csv, line 3", and the label there. Only a label's first place is needed.
        known: The labels that are allowed, in lower case.
        kind: What the file calls a label.
        remedy: The message's last sentence. By default it points to labels.yml.
    """
    unknown: dict[str, str] = {}
    for place, label in found:
        if label.lower() not in known:
            unknown.setdefault(label.lower(), f"{place}: unknown {kind} {label[:60]!r}.")
    if not unknown:
        return
    lines = list(unknown.values())[:_MOST_LISTED]
    if len(unknown) > _MOST_LISTED:
        lines.append(f"And {len(unknown) - _MOST_LISTED:,} more.")
    remedy = remedy or (
        f"Or say what each means in a {FILE_NAME} in the corpus's folder, with a line such as 'pro: inference'."
    )
    listed = "\n".join(lines)
    raise AriesError(f"{listed} Use one of: {', '.join(known)}. {remedy}")


def unknown_label(place: str, kind: str, given: str, known: Collection[str]) -> AriesError:
    return AriesError(
        f"{place}: unknown {kind} {given[:60]!r}. Use one of: {', '.join(known)}. Or say what it means in a "
        f"{FILE_NAME} in the corpus's folder, with a line such as 'pro: inference'."
    )
