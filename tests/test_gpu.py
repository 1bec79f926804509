"""Each kind of model on a CUDA device, against itself on the CPU."""

import numpy as np
import pytest
import torch
from model_helpers import DATA, FEW, NEEDS_CUDA, SHORTCUTS

from aries_lib.components import TaggerSettings, load_tagged
from aries_lib.components.neural import build_tagger, fit_tagger, load_tagger, tag_passages
from aries_lib.pretrained.frozen_encoders import load_encoder
from aries_lib.pretrained.memory import in_pieces
from aries_lib.prompting import PromptSettings, prompted_system
from aries_lib.relations import Settings, load_pairs
from aries_lib.relations.neural import build_model, fit, load_weights, predict
from aries_lib.structures import ParserCorpus, ParserSettings
from aries_lib.structures.adapting import adapt_parser
from aries_lib.structures.neural import build_parser, fit_parser, load_parser, parse_texts, parse_units

GPU = "cuda"
pytestmark = NEEDS_CUDA


@pytest.mark.parametrize("adapter_rank", [0, 4])
@pytest.mark.parametrize(
    ("task", "family"),
    [*((task, family) for task in ("seqcls", "tokcls") for family in ("roberta", "gpt2", "t5")), ("seqaln", "t5")],
)
def test_a_relation_model_learns_with_the_shortcuts_and_opens_on_a_cpu(
    tiny_models, tmp_path, task, family, adapter_rank
):
    settings = Settings(**SHORTCUTS, adapter_rank=adapter_rank, epochs=80, learning_rate=5e-3, max_tokens=64)
    model = build_model(task, tiny_models[family], DATA.classes, settings, device=GPU)
    curve = fit(model, DATA, FEW, FEW, seed=1)
    assert curve[-1]["train_loss"] < curve[0]["train_loss"]
    assert predict(model, DATA, FEW) == list(FEW["label"])
    model.save(tmp_path / "weights.safetensors")
    on_cpu = load_weights(tmp_path / "weights.safetensors", "cpu")
    torch.testing.assert_close(on_cpu.weights_to_save(), model.weights_to_save(), atol=0, rtol=0, check_device=False)
    assert len(predict(on_cpu, DATA, FEW)) == len(FEW)


@pytest.mark.parametrize("task", ["stl", "mtl", "finetune"])
def test_a_tagger_learns_and_gives_the_same_tags_on_a_cpu(tiny_models, tmp_path, task):
    corpora = [load_tagged(name, "full") for name in ("sample-town", "sample-school")][: 2 if task == "mtl" else 1]
    name = tiny_models["bert"] if task == "finetune" else "chars"
    settings = TaggerSettings(epochs=5, learning_rate=1e-2, batch_words=200, hidden=16)
    tagger = build_tagger(task, name, {data.name: data.tags for data in corpora}, settings, device=GPU)
    curve = fit_tagger(tagger, corpora, 1)
    assert curve[-1]["train_loss"] < curve[0]["train_loss"]
    tagger.save(tmp_path / "tagger.safetensors")
    town = corpora[0]
    here, there = (
        np.concatenate(tag_passages(model, town.name, town.train))
        for model in (tagger, load_tagger(tmp_path / "tagger.safetensors", "cpu"))
    )
    assert len(set(here)) > 1
    assert (here == there).mean() > 0.99  # rounding may turn a near tie


def test_a_parser_learns_and_gives_the_same_graphs_on_a_cpu(tiny_models, tmp_path):
    corpus = ParserCorpus.from_pairs(DATA)
    settings = ParserSettings(epochs=12, learning_rate=3e-3, head_learning_rate=3e-3, batch_tokens=100, bfloat16=False)
    parser = build_parser(tiny_models["roberta"], [corpus], settings, device=GPU)
    fit_parser(parser, [corpus], 1)
    parser.save(tmp_path / "parser.safetensors")
    here, there = (
        [{(link.premise, link.conclusion) for link in graph.links} for graph in parse_units(model, corpus.train)]
        for model in (parser, load_parser(tmp_path / "parser.safetensors", "cpu"))
    )
    assert any(here)
    assert here == there


def test_a_parser_with_adapters_goes_on_from_another_and_reads_plain_text(tiny_models):
    town, school = (ParserCorpus.from_pairs(load_pairs(name)) for name in ("sample-town", "sample-school"))
    settings = ParserSettings(epochs=12, learning_rate=3e-3, head_learning_rate=3e-3, batch_tokens=100, adapter_rank=4)
    earlier = build_parser(tiny_models["roberta"], [town], settings, device=GPU)
    first = fit_parser(earlier, [town], 1)
    parser = adapt_parser(earlier, [town, school], device=GPU)
    second = fit_parser(parser, [town, school], 1)
    assert second[0]["train_loss"] < first[0]["train_loss"]
    assert any(graph.links for graph in parse_texts(parser, [(each.id, each.text) for each in school.train]))


def test_a_local_model_answers_as_on_a_cpu(tiny_models, tmp_path):
    def answers(device):
        store = tmp_path / f"{device}.sqlite"
        system = prompted_system(tiny_models["t5"], PromptSettings(answer_tokens=3), store, device=device)
        system.predict(FEW)
        return system.not_labels

    assert answers(GPU) == answers("cpu") != {}


@pytest.mark.parametrize("family", ["bert", "bert-nli", "bart-nli", "deberta-nli"])
def test_a_frozen_encoder_reads_as_on_a_cpu(tiny_models, monkeypatch, tmp_path, family):
    monkeypatch.setattr("aries_lib.pretrained.frozen_encoders.has_bfloat16", lambda device: False)

    def features(device):
        monkeypatch.setenv("ARIES_CACHE", str(tmp_path / device))
        blocks = load_encoder(tiny_models[family], device).blocks(list(FEW["premise"]), list(FEW["conclusion"]))
        return np.hstack([*blocks.states, blocks.scores])

    assert features(GPU) == pytest.approx(features("cpu"), abs=1e-2)


def test_a_piece_that_the_card_has_no_room_for_is_halved():
    room = torch.cuda.get_device_properties(GPU).total_memory
    tried = []

    def compute(piece):
        tried.append(len(piece))
        torch.empty(2 * room if len(piece) > 2 else 1, dtype=torch.uint8, device=GPU)
        return piece

    assert in_pieces(compute, [list(range(8))], [1] * 8) == {number: number for number in range(8)}
    assert tried == [8, 4, 2, 2, 2, 2]
