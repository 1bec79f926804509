"""Neutral pairs from other documents, which the reconstructed protocol has and the benchmark does not."""

import pytest

from aries_lib.errors import AriesError
from aries_lib.relations import load_pairs
from aries_lib.study.profiles import expand, load_profile


@pytest.mark.parametrize("split", ["document", "pair"])
def test_each_link_keeps_its_split_and_gets_two_neutral_pairs_from_other_documents(split):
    usual, crossed = load_pairs("sample-town", split), load_pairs("sample-town", split, "other-documents")
    links, same_links = (data.pairs.query("label != 'neutral'").set_index("id")["split"] for data in (usual, crossed))
    assert links.to_dict() == same_links.to_dict()
    neutral = crossed.pairs.query("label == 'neutral'")
    assert neutral["split"].value_counts().to_dict() == (2 * links.value_counts()).to_dict()
    assert not neutral.duplicated(["premise", "conclusion"]).any()
    for pair in neutral.itertuples():
        at_home = {unit.text for unit in usual.documents[pair.document].units}
        assert (pair.premise in at_home, pair.conclusion in at_home) == (True, False)
    assert crossed.fingerprint != usual.fingerprint


def test_under_a_split_by_document_no_test_text_is_trained_on():
    data = load_pairs("sample-town", "document", "other-documents")
    trained, tested = ({*data.part(name)["premise"], *data.part(name)["conclusion"]} for name in ("train", "test"))
    assert not trained & tested


def test_an_unknown_source_is_refused():
    with pytest.raises(AriesError, match="other-documents"):
        load_pairs("sample-town", "document", "other-document")


def test_the_steps_end_at_the_reconstructed_protocol(monkeypatch):
    monkeypatch.setattr("aries_lib.relations.study.is_missing", lambda name: False)
    last = [run.parameters for run in expand(load_profile("steps")) if run.parameters.variant == "all-pairs"]
    first = expand(load_profile("reconstructed"))[0].parameters
    assert {(run.split, run.neutrals, run.train_pairs) for run in last} == {(first.split, "reconstructed", None)}
