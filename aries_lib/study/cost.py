"""A rough cost for a run, from the sizes of its model and corpora. It needs neither of them at hand."""

from aries_lib.audit.settings import AUDIT, AuditSettings
from aries_lib.components.settings import BERT, CHARS, ELMO, FINETUNE, GLOVE, MTL, STL, embeddings_of
from aries_lib.corpora.registry import CORPORA, SIZES, TAGGED
from aries_lib.labels import NEUTRAL
from aries_lib.relations.pairs import NEUTRAL_PER_RELATED
from aries_lib.study.grid import GridRun
from aries_lib.study.parameters import AuditParameters, Parameters, TaggingParameters, TransferParameters
from aries_lib.transfer.settings import LEFT_OUT

_PAIR_TOKENS, _DOCUMENT_TOKENS = 45, 400
_OTHER_CORPUS_PAIRS, _OTHER_CORPUS_WORDS = 250, 1000
_EMBEDDED = {CHARS: 128, GLOVE: 50, ELMO: 1024, BERT: 768}
_START_SECONDS = 15
# What one recent x86 core sustains over a whole run, in operations a second.
_FLOAT32_RATE, _BFLOAT16_RATE = 60e9, 220e9


def _pairs(corpus: str, share: float, limit: int | None) -> float:
    total = _OTHER_CORPUS_PAIRS
    if corpus in CORPORA:
        links = CORPORA[corpus].links
        total = sum(links.values()) * (1 if NEUTRAL in links else 1 + NEUTRAL_PER_RELATED)
    return min(total * share, limit or total)


def reads_costly_features(run: GridRun) -> bool:
    own = run.parameters
    return own.task in (STL, MTL) and bool({BERT, ELMO} & set(embeddings_of(own.model)))


def _tagging_operations(own: TaggingParameters, millions: float) -> float:
    """Without the frozen features, which are computed once for all runs."""
    words = 0.0
    for name in own.corpora:
        known = TAGGED[name].words if name in TAGGED else {}
        train, dev, test = (known.get(key, SIZES.get(key, _OTHER_CORPUS_WORDS)) for key in (own.size, "dev", "test"))
        words += own.settings.epochs * (3 * train + dev) + test * (name in own.tests)
    if own.task == FINETUNE:
        return 2 * words * millions * 1e6
    hidden, embedded = own.settings.hidden, sum(_EMBEDDED[name] for name in embeddings_of(own.model))
    return 2 * words * 8 * hidden * (embedded + 4 * hidden)


def _trial_operations(own: AuditParameters | TransferParameters, millions: float) -> float:
    """A frozen model reads a pair once for all runs, and left-out needs no pair that pooled does not."""
    settings = own.settings
    trained = sum(_pairs(name, 0.7, settings.train_pairs) for name in own.trains)
    scored = sum(_pairs(name, 0.1, settings.dev_pairs) for name in own.trains)
    test_pairs = settings.test_pairs if isinstance(settings, AuditSettings) else None
    scored += sum(_pairs(name, 0.3, test_pairs) for name in own.tests)
    passes = 2.0 * (trained + scored) * (own.task != LEFT_OUT)
    if isinstance(settings, AuditSettings):
        if settings.fine_tuning:
            passes += 3 * settings.fine_tuning.epochs * trained
        passes *= len(settings.conditions) if own.task == AUDIT else 2
    return passes * _PAIR_TOKENS * millions * 1e6


def operations(run: GridRun) -> float:
    """Two operations for each weight and token forward, and four more backward."""
    own = run.parameters
    if not own.uses_torch:
        return 0
    if isinstance(own, TaggingParameters):
        return _tagging_operations(own, run.system.millions)
    if not isinstance(own, Parameters):
        return _trial_operations(own, run.system.millions)
    settings = own.settings
    trained = settings.epochs * _pairs(own.train, 0.7, own.train_pairs)
    scored = (settings.epochs + 1) * _pairs(own.train, 0.1, own.dev_pairs)
    for test in own.tests:
        scored += _pairs(test, 0.3, None) if test == own.train else _pairs(test, 0.2, own.cross_pairs)
    tokens = min(settings.max_tokens, _DOCUMENT_TOKENS if own.task == "tokcls" else _PAIR_TOKENS)
    per_trained_token = 3 if settings.frozen_layers else 6
    return (per_trained_token * trained + 2 * scored) * tokens * run.system.millions * 1e6


def core_seconds(run: GridRun) -> float:
    own = run.parameters
    # A frozen model takes bfloat16 wherever the hardware has it.
    in_bfloat16 = own.settings.bfloat16 if isinstance(own, Parameters | TaggingParameters) else True
    rate = _BFLOAT16_RATE if in_bfloat16 else _FLOAT32_RATE
    return _START_SECONDS + operations(run) / rate
