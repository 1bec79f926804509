"""The leaderboards of the taggers and the parsers. Only scores on the very same documents share a table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from aries_lib.comparing.systems import BENCHMARK_CORPORA, RANKED_CORPORA, System, group_records
from aries_lib.corpora.registry import CORPORA
from aries_lib.experiment.folders import published_folder
from aries_lib.metrics import GraphEvaluation, LinkEvaluation, SpanEvaluation
from aries_lib.names import distinct_names, metric_name
from aries_lib.study.records import all_records
from book._code.markup import Folded, Table, counted
from book._code.papers import JOSHI_CORPORA
from book._code.ranking import Entrant, Ranking, beyond_ranking, is_users_contest, with_sample_warning, without_repeats
from book._code.results import OFFICIAL_CORPORA, users_folder

_INTERVALS = "The small figures are 95% intervals."
_TAGGERS = Ranking("taggers", f"Test span F1 in percent. {_INTERVALS}", "span_f1", JOSHI_CORPORA, JOSHI_CORPORA)
_LINKS = Ranking(
    "links", f"Test link F1 in percent, with the units given. {_INTERVALS}", "link_f1", RANKED_CORPORA, RANKED_CORPORA
)
_GRAPHS = Ranking(
    "graphs",
    f"Test relation F1 in percent, from plain text. {_INTERVALS}",
    "relation_f1",
    OFFICIAL_CORPORA,
    OFFICIAL_CORPORA,
)


def tagger_tables() -> Iterator[Table | Folded]:
    return _tables(_TAGGERS, _systems(SpanEvaluation))


def parser_tables() -> Iterator[Table | Folded]:
    yield from _tables(_LINKS, _systems(LinkEvaluation))
    yield from _tables(_GRAPHS, _systems(GraphEvaluation))


def _systems(kind: type) -> list[System]:
    """The published systems with evaluations of that class, and then the user's."""
    published = [replace(system, is_published=True) for system in group_records(all_records(published_folder()), kind)]
    own = group_records(all_records(folder), kind) if (folder := users_folder()) else []
    return without_repeats([*published, *own])


def _tables(ranking: Ranking, systems: Sequence[System]) -> Iterator[Table | Folded]:
    for place, group in enumerate(_groups(_entrants(systems, ranking.corpora))):
        notes = {corpus: counted(len(seed.counts), "document") for corpus, seed in _tested(group).items()}
        caption = f"On other documents than in the table above. {ranking.caption}" if place else ranking.caption
        name = f"{ranking.name}-other-documents" if place else ranking.name
        yield from replace(ranking, name=name, caption=caption, notes=notes).tables(group)

    others = sorted({corpus for system in systems for corpus in system.corpora} - set(ranking.corpora))
    published = [system for system in systems if system.is_published]
    for group in _groups(_entrants(published, [one for one in others if one in CORPORA.keys() - BENCHMARK_CORPORA])):
        yield from beyond_ranking(ranking.name, ranking.metric, group)
    for corpus, name in distinct_names(others).items():
        for group in _groups(_entrants(systems, [corpus])):
            if is_users_contest(corpus, group):
                documents = counted(len(_tested(group)[corpus].counts), "document")
                caption = f"On {documents} of {name}: {metric_name(ranking.metric)} in percent. {_INTERVALS}"
                caption = with_sample_warning(caption, corpus)
                yield Ranking(f"{ranking.name}-{name}", caption, ranking.metric, [corpus], [corpus]).table(group)


def _entrants(systems: Iterable[System], corpora: Sequence[str]) -> list[Entrant]:
    """The systems that have a test score of their own on any of those corpora. A cell across corpora is none."""
    entrants = []
    for system in systems:
        places = [place for place in system.seeds_by_place if place.subset != "dev" and not place.train]
        if results := {place.corpus: system.results(place) for place in places if place.corpus in corpora}:
            entrants.append(Entrant(system, results))
    return entrants


def _tested(entrants: Iterable[Entrant]) -> dict[str, Any]:
    """An evaluation on each of their corpora."""
    return {corpus: results[0].evaluation for entrant in entrants for corpus, results in entrant.results.items()}


def _groups(entrants: Iterable[Entrant]) -> list[list[Entrant]]:
    """Each joins the first group that met its documents on every corpus that they share. The fullest test leads."""

    def precedence(entrant: Entrant) -> tuple[bool, int]:
        return entrant.system.is_published, sum(len(seed.counts) for seed in _tested([entrant]).values())

    groups: list[list[Entrant]] = []
    for entrant in sorted(entrants, key=precedence, reverse=True):
        own = _tested([entrant])
        for group in groups:
            if all(own.get(corpus, seed).test_set == seed.test_set for corpus, seed in _tested(group).items()):
                group.append(entrant)
                break
        else:
            groups.append([entrant])
    return groups
