"""`aries train`: fit every part that a corpus can teach, score them on its test split, and save them."""

import math
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from aries_lib.components import ComponentData, TaggerSettings, evaluate_tags, load_tagged
from aries_lib.components.data import build_tagged
from aries_lib.components.neural import build_tagger, fit_tagger, tag_passages
from aries_lib.components.settings import FINETUNE
from aries_lib.components.tagger import Tagger
from aries_lib.corpora.formats import holds_relations
from aries_lib.corpora.formats.conll import split_files
from aries_lib.corpora.registry import FULL, SIZES, TAGGED
from aries_lib.corpora.tagged import sizes_of
from aries_lib.corpora.unit_tags import tagged_units
from aries_lib.errors import AriesError, unknown_choice
from aries_lib.experiment import machine
from aries_lib.io.writing import make_folder, write_text
from aries_lib.metrics import score_relations
from aries_lib.mining.description import FILE_NAME, Description
from aries_lib.mining.miner import Miner
from aries_lib.names import short_name
from aries_lib.pretrained import ENCODER
from aries_lib.pretrained.checkpoints import load_checkpoint
from aries_lib.relations import RelationData, Settings, load_pairs
from aries_lib.relations.linking import fit_linker
from aries_lib.relations.models import RelationModel
from aries_lib.relations.neural import build_model, fit, predict
from aries_lib.relations.splits import PERCENT
from aries_lib.relations.structures import link_scores, split_documents, structure_pairs, window_pairs
from aries_lib.relations.training import pair_logits
from aries_lib.study.resolver import resolve

# Whole documents are scored until they hold this many pairs, and the epoch is chosen on this many.
_WHOLE_PAIRS, _DEV_PAIRS = 2000, 600
_TAGGER = TaggerSettings(
    epochs=5, learning_rate=1e-4, batch_words=400, piece_words=400, dropout=0.1, frozen_layers=3, bfloat16=True
)
# A small corpus gets more epochs, so that its tagger takes about this many steps.
_LEAST_STEPS = 100


def train_miner(
    source: str, folder: Path, options: dict[str, Any], size: str, device: str, say: Callable[[str], None]
) -> Description:
    """`options` are parameters of the seqcls notebook. Those that are None come from the cpu profile."""
    started = time.perf_counter()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AriesError(f"{folder} exists already. Give -o a new or an empty folder.")
    if size not in (*SIZES, FULL):
        raise unknown_choice("size", size, [*SIZES, FULL])
    given = {name: value for name, value in options.items() if value is not None}
    chosen = resolve("seqcls", {"profile": "cpu", "tests": "", **given})
    model = str(Path(chosen.model).absolute()) if Path(chosen.model).is_dir() else chosen.model
    relations, components = _load(source, size)
    if components and load_checkpoint(model).architecture != ENCODER:
        raise AriesError(f"Finding components needs an encoder, and {model} is not one. Try FacebookAI/roberta-base.")
    make_folder(folder)

    sizes: dict[str, int] = {}
    scores: dict[str, float] = {}
    classifier = tagger = linker = None
    if relations:
        say("Training the pair classifier...")
        classifier, sizes["training_pairs"] = _classifier(
            relations, model, chosen.settings, chosen.train_pairs, chosen.seed, device
        )
        if len(test := relations.part("test", _WHOLE_PAIRS)):
            predicted = predict(classifier, relations, test)
            scores["macro_f1"] = score_relations(list(test["label"]), predicted, relations.classes)["macro_f1"]
    if components:
        say("Training the tagger...")
        sizes["training_words"] = sum(len(passage.words) for passage in components.train)
        tagger = _tagger(components, sizes["training_words"], model, chosen.seed, device)
        if components.test:
            own = evaluate_tags(components, "test", tag_passages(tagger, components.name, components.test)).scores
            scores |= {name: own[name] for name in ("span_f1", "overlap_f1")}
    if relations and classifier and tagger:
        say("Calibrating the links on whole development documents...")
        held_out = split_documents(relations, "dev", _WHOLE_PAIRS)
        linker = fit_linker(held_out, pair_logits(classifier, window_pairs(held_out)))
    miner = Miner(classifier, tagger, linker)
    if relations and linker and (gold := split_documents(relations, "test", _WHOLE_PAIRS)):
        say("Scoring whole test documents...")
        sizes["test_documents"] = len(gold)
        mined = miner.mine({document.id: document.text or "" for document in gold})
        scores |= link_scores(gold, miner.link(gold))
        scores |= {f"text_{name}": value for name, value in link_scores(gold, mined).items()}

    miner.save(folder)
    description = Description(
        corpus=short_name(source),
        fingerprint=next(own.fingerprint for own in (relations, components) if own),
        model=model,
        seed=chosen.seed,
        classes=relations.classes if relations else (),
        types=tuple(tag[2:] for tag in components.tags[1::2]) if components else (),
        linker=linker,
        sizes=sizes,
        scores={name: round(value, 6) for name, value in scores.items()},
        versions=machine.versions(),
        hardware={**machine.hardware(), "peak_memory_gb": machine.peak_memory_gb()},
        finished=datetime.now(UTC),
        seconds=round(time.perf_counter() - started, 1),
    )
    write_text(folder / FILE_NAME, description.model_dump_json(indent=1) + "\n")  # last, so that it marks a whole model
    return description


def _load(source: str, size: str) -> tuple[RelationData | None, ComponentData | None]:
    path = Path(source)
    if source in TAGGED or (path.is_dir() and all(split_files(path).values()) and not holds_relations(path)):
        return None, load_tagged(source, size if size in sizes_of(source) else sizes_of(source)[-1])
    relations = load_pairs(source)
    if not relations.has_positions:
        return relations, None
    passages = {split: list(map(tagged_units, split_documents(relations, split))) for split in PERCENT}
    return relations, build_tagged(short_name(source), size, passages, {})


def _classifier(
    data: RelationData, model: str, settings: Settings, limit: int | None, seed: int, device: str
) -> tuple[RelationModel, int]:
    train, dev = (
        structure_pairs(data, split, own) if data.has_positions else data.part(split, own)
        for split, own in (("train", limit), ("dev", _DEV_PAIRS))
    )
    classifier = build_model("seqcls", model, data.classes, settings, seed, device)
    fit(classifier, data, train, dev, seed)
    return classifier, len(train)


def _tagger(data: ComponentData, words: int, model: str, seed: int, device: str) -> Tagger:
    epochs = max(_TAGGER.epochs, math.ceil(_LEAST_STEPS / math.ceil(words / _TAGGER.batch_words)))
    tokens = min(_TAGGER.max_tokens, load_checkpoint(model).tokenizer.model_max_length)
    settings = _TAGGER.model_copy(update={"epochs": epochs, "max_tokens": tokens})
    tagger = build_tagger(FINETUNE, model, {data.name: data.tags}, settings, seed, device)
    fit_tagger(tagger, [data], seed)
    return tagger
