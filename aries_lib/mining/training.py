"""`aries train`: fit every part that a corpus can teach, score them on its test split, and save them."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

import pandas as pd

from aries_lib.components import ComponentData, evaluate_tags, load_tagged
from aries_lib.components.data import build_tagged
from aries_lib.components.neural import build_tagger, fit_tagger, tag_passages
from aries_lib.components.settings import FINETUNE
from aries_lib.components.tagger import Tagger
from aries_lib.corpora.formats import holds_relations
from aries_lib.corpora.formats.conll import split_files
from aries_lib.corpora.registry import TAGGED
from aries_lib.corpora.tagged import sizes_of
from aries_lib.corpora.unit_tags import tagged_units
from aries_lib.errors import AriesError
from aries_lib.experiment import machine
from aries_lib.io.writing import make_folder, write_text
from aries_lib.labels import OUTSIDE
from aries_lib.metrics import score_relations
from aries_lib.mining.description import FILE_NAME, MODEL_FILES, Description
from aries_lib.mining.miner import Miner, read_pairs
from aries_lib.mining.options import TrainingOptions, tagger_settings
from aries_lib.names import short_name
from aries_lib.pretrained import ENCODER
from aries_lib.pretrained.checkpoints import Checkpoint, load_checkpoint
from aries_lib.relations import RelationData, load_pairs
from aries_lib.relations.linking import fit_linker, require_linked_and_unlinked
from aries_lib.relations.models import RelationModel
from aries_lib.relations.neural import build_model, fit, predict
from aries_lib.relations.splits import PERCENT
from aries_lib.relations.structures import link_scores, split_documents, structure_pairs, window_pairs
from aries_lib.relations.training import overlong_pairs

# Whole documents are scored until they hold this many pairs, and the epoch is chosen on this many.
_WHOLE_PAIRS, _DEV_PAIRS = 2000, 600
# The best of several epochs is a little above guessing by luck alone.
_LEAST_GAIN = 0.03
# On fewer development pairs, chance decides whether a weak classifier beats guessing, so only the majority counts.
_PAIRS_TO_TELL = 100
_SPLIT_WORDS = {"train": "training", "dev": "development", "test": "test"}
Say = Callable[[str], None]


@dataclass(frozen=True)
class _PairSets:
    """The pairs that the classifier learns from, is chosen on, and is scored on."""

    data: RelationData
    train: pd.DataFrame
    dev: pd.DataFrame
    test: pd.DataFrame

    def macro_f1(self, pairs: pd.DataFrame, predicted: Sequence[str]) -> float:
        return score_relations(list(pairs["label"]), predicted, self.data.classes)["macro_f1"]

    def majority_f1(self, pairs: pd.DataFrame) -> float:
        """The macro-F1 of always giving the commonest training label."""
        return self.macro_f1(pairs, [self.train["label"].mode()[0]] * len(pairs))


def train_miner(source: str, folder: Path, options: TrainingOptions, say: Say) -> Description:
    """Every fault in the corpus shows before a model is fetched. If training fails, no model is left in `folder`."""
    started = time.perf_counter()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AriesError(f"{folder} exists already. Give -o a new or an empty folder.")
    pairs, components = _load(source, options, say)

    with _whole_or_nothing(folder):
        checkpoint = load_checkpoint(options.pretrained_model)
        if components and checkpoint.architecture != ENCODER:
            raise AriesError(
                f"Finding components needs an encoder, and {checkpoint.name} is not one. Try FacebookAI/roberta-base."
            )
        miner = _train(pairs, components, checkpoint, options, say)
        scores, sizes = _test(miner, pairs, components, say)
        corpus = pairs.data if pairs else components
        assert corpus is not None
        description = Description(
            corpus=short_name(source),
            fingerprint=corpus.fingerprint,
            model=checkpoint.name,
            seed=options.seed,
            classes=pairs.data.classes if pairs else (),
            types=tuple(tag[2:] for tag in components.tags if tag[0] == "B") if components else (),
            linker=miner.linker,
            sizes=sizes,
            scores={name: round(value, 6) for name, value in scores.items()},
            majority_macro_f1=round(pairs.majority_f1(pairs.test), 6) if pairs else None,
            versions=machine.versions(),
            hardware={**machine.hardware(), "peak_memory_gb": machine.peak_memory_gb()},
            finished=datetime.now(UTC),
            seconds=round(time.perf_counter() - started, 1),
        )
        miner.save(folder)
        # Last, so that it marks a whole model.
        write_text(folder / FILE_NAME, description.model_dump_json(indent=1) + "\n")
    return description


@contextmanager
def _whole_or_nothing(folder: Path) -> Iterator[None]:
    existed = folder.exists()
    make_folder(folder)
    try:
        yield
    except BaseException:
        with suppress(OSError):
            if not (folder / FILE_NAME).exists():  # else another run has finished there meanwhile
                for name in MODEL_FILES:
                    (folder / name).unlink(missing_ok=True)
            if not existed:
                folder.rmdir()
        raise


# The data


def _load(source: str, options: TrainingOptions, say: Say) -> tuple[_PairSets | None, ComponentData | None]:
    """What the corpus has to teach the classifier, and the tagger."""
    path = Path(source)
    if source in TAGGED or (path.is_dir() and all(split_files(path).values()) and not holds_relations(path)):
        sizes = sizes_of(source)
        tagged = load_tagged(source, options.size if options.size in sizes else sizes[-1])
        for line in tagged.notes:
            say(line)
        return None, _with_spans(tagged)

    data = load_pairs(source)
    for line in data.notes:
        say(line)
    pairs = _pair_sets(data, options.train_pairs)
    if not data.has_positions:
        return pairs, None
    require_linked_and_unlinked(window_pairs(split_documents(data, "dev", _WHOLE_PAIRS)))
    passages = {split: list(map(tagged_units, split_documents(data, split))) for split in PERCENT}
    return pairs, _with_spans(build_tagged(short_name(source), options.size, passages, {}))


def _pair_sets(data: RelationData, train_pairs: int | None) -> _PairSets:
    if empty := [word for split, word in _SPLIT_WORDS.items() if data.part(split).empty]:
        raise AriesError(
            f"{data.name} has no {' and no '.join(empty)} pairs. A split takes whole documents, so add documents; "
            "or give a table a `split` column, with rows for each of train, dev and test."
        )
    if data.has_positions:
        train, dev = structure_pairs(data, "train", train_pairs), structure_pairs(data, "dev", _DEV_PAIRS)
    else:
        train, dev = data.part("train", train_pairs), data.part("dev", _DEV_PAIRS)
    for word, pairs in (("training", train), ("development", dev)):
        if pairs["label"].nunique() < 2:
            raise AriesError(
                f"The {len(pairs):,} {word} pairs of {data.name} do not have two different labels, so they cannot "
                "show what tells the labels apart. Add pairs with another label to that split."
            )
    return _PairSets(data, train, dev, data.part("test", _WHOLE_PAIRS))


def _with_spans(data: ComponentData) -> ComponentData:
    for split, word in _SPLIT_WORDS.items():
        if all(tag == OUTSIDE for passage in getattr(data, split) for tag in passage.tags):
            raise AriesError(f"{data.name} has no component in its {word} split. Add tagged text to that split.")
    return data


def _training_words(data: ComponentData) -> int:
    return sum(len(passage.words) for passage in data.train)


# Training, which reads the training and the development splits alone


def _train(
    pairs: _PairSets | None,
    components: ComponentData | None,
    checkpoint: Checkpoint,
    options: TrainingOptions,
    say: Say,
) -> Miner:
    classifier = _train_classifier(pairs, checkpoint, options, say) if pairs else None
    tagger = _train_tagger(components, checkpoint, options, say) if components else None
    if not (pairs and classifier and tagger):
        return Miner(classifier, tagger, None)
    say("Calibrating the links on whole development documents...")
    documents = split_documents(pairs.data, "dev", _WHOLE_PAIRS)
    return Miner(classifier, tagger, fit_linker(documents, read_pairs(classifier, window_pairs(documents))))


def _train_classifier(pairs: _PairSets, checkpoint: Checkpoint, options: TrainingOptions, say: Say) -> RelationModel:
    settings = options.classifier_settings(checkpoint.architecture, checkpoint.max_tokens, len(pairs.train))
    say(f"Training the pair classifier on {len(pairs.train):,} pairs, up to epoch {settings.epochs}...")
    classifier = build_model("seqcls", checkpoint.name, pairs.data.classes, settings, options.seed, options.device)
    all_pairs = pd.concat([pairs.train, pairs.dev, pairs.test])
    if overlong := overlong_pairs(classifier, all_pairs, checkpoint.max_tokens):
        say(
            f"The model reads {checkpoint.max_tokens} tokens, so it cuts the ends off longer pairs: "
            f"{len(overlong):,} of {len(all_pairs):,}, such as {all_pairs['id'].iloc[overlong[0]]!r}."
        )
    fit(classifier, pairs.data, pairs.train, pairs.dev, options.seed)
    _require_learning(classifier, pairs, say)
    return classifier


def _require_learning(classifier: RelationModel, pairs: _PairSets, say: Say) -> None:
    predicted = predict(classifier, pairs.data, pairs.dev)
    score = pairs.macro_f1(pairs.dev, predicted)
    majority = pairs.majority_f1(pairs.dev)
    guessing = _guessing_f1(list(pairs.dev["label"]), predicted, pairs.data.classes)
    finding = (
        f"On {len(pairs.dev):,} development pairs, macro-F1 is {score:.3f}, where the majority baseline has "
        f"{majority:.3f} and guessing has {guessing:.3f}."
    )
    are_enough = len(pairs.dev) >= _PAIRS_TO_TELL
    if len(set(predicted)) == 1:
        cause = f"it always answers {predicted[0]}"
    elif score < majority + _LEAST_GAIN:
        cause = "it does not clearly beat the majority baseline"
    elif are_enough and score < guessing + _LEAST_GAIN:
        cause = "it does not clearly beat guessing"
    else:
        say(finding if are_enough else f"{finding} So few pairs give only a rough score.")
        return
    settings = classifier.settings
    raise AriesError(
        f"The pair classifier has learnt nothing, so no model was saved: {cause}. {finding} Check the labels, add "
        f"pairs, or try more --epochs than {settings.epochs}, another --learning-rate than {settings.learning_rate:g}, "
        "or another --model."
    )


def _guessing_f1(gold: Sequence[str], predicted: Sequence[str], classes: Sequence[str]) -> float:
    """The expected macro-F1 of the same answers in a random order."""
    gold_counts, predicted_counts = Counter(gold), Counter(predicted)

    def expected_f1(label: str) -> float:
        right = gold_counts[label] * predicted_counts[label] / len(gold)
        return 2 * right / max(gold_counts[label] + predicted_counts[label], 1)

    return mean(map(expected_f1, classes))


def _train_tagger(data: ComponentData, checkpoint: Checkpoint, options: TrainingOptions, say: Say) -> Tagger:
    words = _training_words(data)
    settings = tagger_settings(checkpoint.max_tokens, words)
    say(f"Training the tagger on {words:,} words, up to epoch {settings.epochs}...")
    tagger = build_tagger(FINETUNE, checkpoint.name, {data.name: data.tags}, settings, options.seed, options.device)
    fit_tagger(tagger, [data], options.seed)

    score = evaluate_tags(data, "dev", tag_passages(tagger, data.name, data.dev)).scores["span_f1"]
    if score == 0:
        raise AriesError(
            f"The tagger has learnt nothing from {words:,} words, so no model was saved: it finds no component of the "
            "development split exactly. Check the tags, add tagged text, or try a larger --size or another --model."
        )
    say(f"On the development split, span F1 is {score:.3f}.")
    return tagger


# Scoring


def _test(
    miner: Miner, pairs: _PairSets | None, components: ComponentData | None, say: Say
) -> tuple[dict[str, float], dict[str, int]]:
    """Each part's scores on the test split, and the sizes of what it learnt from and was scored on."""
    scores: dict[str, float] = {}
    sizes: dict[str, int] = {}
    if pairs and miner.classifier:
        sizes["training_pairs"] = len(pairs.train)
        scores["macro_f1"] = pairs.macro_f1(pairs.test, predict(miner.classifier, pairs.data, pairs.test))
    if components and miner.tagger:
        sizes["training_words"] = _training_words(components)
        evaluation = evaluate_tags(components, "test", tag_passages(miner.tagger, components.name, components.test))
        scores |= {name: evaluation.scores[name] for name in ("span_f1", "overlap_f1")}
    if pairs and miner.linker:
        say("Scoring whole test documents...")
        gold = split_documents(pairs.data, "test", _WHOLE_PAIRS)
        sizes["test_documents"] = len(gold)
        mined = miner.mine({document.id: document.text or "" for document in gold})
        scores |= link_scores(gold, miner.link(gold))
        scores |= {f"text_{name}": value for name, value in link_scores(gold, mined).items()}
    return scores, sizes
