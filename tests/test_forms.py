"""The forms in which a model reads a pair."""

import pandas as pd
import pytest
import torch
import transformers as hf
from model_helpers import DATA, FEW, NEEDS_CUDA, SHORTCUTS

from aries_lib.errors import AriesError
from aries_lib.relations import Settings
from aries_lib.relations.neural import build_model, fit, load_weights
from aries_lib.relations.training import logits_of

PAIR = pd.DataFrame({"premise": ["it rains"], "conclusion": ["Stay in."]})
LANGUAGE_MODELS = {
    "bert": hf.AutoModelForMaskedLM,
    "roberta": hf.AutoModelForMaskedLM,
    "distilbert": hf.AutoModelForMaskedLM,
    "gpt2": hf.AutoModelForCausalLM,
    "t5": hf.AutoModelForSeq2SeqLM,
}
# A cloze, and the tokens of "because", "but" and a full stop, as one would give them to transformers.
CLOZES = {
    "bert": ("Stay in [MASK] it rains", ["because", "but", "."]),
    "roberta": ("Stay in<mask> it rains", ["Ġbecause", "Ġbut", "."]),
    "distilbert": ("Stay in [MASK] it rains", ["because", "but", "."]),
    "gpt2": ("Stay in ___ it rains\nThe missing word is", ["Ġbecause", "Ġbut", "."]),
    "t5": ("Stay in<extra_id_0> it rains", ["▁because", "▁but", "."]),
}


@pytest.fixture(scope="module")
def language_models(tiny_models, tmp_path_factory):
    """The tiny models, each with a head for words, and their tokenizers."""
    found = {}
    for family, model_class in LANGUAGE_MODELS.items():
        folder = str(tmp_path_factory.mktemp(family))
        config = hf.AutoConfig.from_pretrained(tiny_models[family], initializer_range=0.3)
        torch.manual_seed(0)
        model, tokenizer = model_class.from_config(config).eval(), hf.AutoTokenizer.from_pretrained(tiny_models[family])
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        found[family] = folder, model, tokenizer
    return found


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_CUDA)])
@pytest.mark.parametrize("family", CLOZES)
def test_a_cloze_starts_from_the_models_own_odds_and_reloads_as_it_was_trained(
    language_models, tmp_path, family, device
):
    folder, reference, tokenizer = language_models[family]
    text, words = CLOZES[family]
    ids = torch.tensor([tokenizer(text)["input_ids"]])
    asked = (
        {"decoder_input_ids": torch.tensor([[0, tokenizer.convert_tokens_to_ids("<extra_id_0>")]])}
        if family == "t5"
        else {}
    )
    gap = ids[0].tolist().index(tokenizer.mask_token_id) if tokenizer.mask_token else -1
    odds = reference(ids, **asked).logits[0, gap, tokenizer.convert_tokens_to_ids(words)].detach()

    settings = Settings(**SHORTCUTS | {"bfloat16": False}, form="cloze", adapter_rank=2, epochs=1, learning_rate=0.01)
    model = build_model("seqcls", folder, DATA.classes, settings, device=device)
    examples = model.examples(DATA, pd.concat([PAIR, FEW]))
    assert examples[0].ids == ids[0].tolist()
    before = logits_of(model, examples)
    torch.testing.assert_close(before[0].softmax(0), (odds / 2).softmax(0), atol=1e-4, rtol=1e-3)

    fit(model, DATA, DATA.part("train", 40), FEW, seed=1)
    model.save(tmp_path / "weights.safetensors")
    after = logits_of(load_weights(tmp_path / "weights.safetensors", device), examples)
    torch.testing.assert_close(after, logits_of(model, examples))
    assert not torch.allclose(after, before)


@pytest.mark.parametrize(
    ("family", "text"),
    [("roberta", "<s>Stay in. it rains</s>"), ("gpt2", "Stay in. it rains\n"), ("t5", "Stay in. it rains</s>")],
)
def test_prose_is_one_text_with_the_conclusion_first(tiny_models, family, text):
    model = build_model("seqcls", tiny_models[family], DATA.classes, Settings(form="prose"))
    assert model.checkpoint.tokenizer.decode(model.examples(DATA, PAIR)[0].ids) == text


def test_token_classification_has_no_cloze(tiny_models):
    with pytest.raises(AriesError, match="Set form to prose"):
        build_model("tokcls", tiny_models["roberta"], DATA.classes, Settings(form="cloze"))
