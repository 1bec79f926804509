"""What an earlier release stored still opens. tests/stored has its files as it wrote them."""

import json
import shutil

import pytest
from helpers import PROJECT

from aries_lib.errors import AriesError
from aries_lib.figures import results_table
from aries_lib.metrics import interval
from aries_lib.study import load_tagging_records


def test_a_taggers_record_of_format_1_opens_whole(tmp_path):
    stored = PROJECT / "tests/stored/tagger-record-format-1.json"
    (tmp_path / "components").mkdir()
    shutil.copy(stored, tmp_path / "components")
    (record,) = load_tagging_records(tmp_path)
    written = json.loads(stored.read_text())
    assert record.id == record.parameters.identity(record.data, record.method_version) == written["id"]
    evaluations = [evaluation.model_dump(mode="json", exclude_none=True) for evaluation in record.evaluations]
    assert evaluations == written["evaluations"]

    tested = record.evaluation("hotel")
    assert interval([tested], "tag_f1").value == pytest.approx(tested.scores["tag_f1"], abs=1e-6)
    assert "sentence_span_f1" not in set(results_table([record])["metric"])
    with pytest.raises(AriesError, match="format 1 has no counts"):
        interval([tested], "sentence_span_f1")
