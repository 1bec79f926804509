"""Prompted language models: prompt files, a server's faults, and models that run here."""

import json
import socket
import subprocess
import sys
import traceback
from collections import Counter
from pathlib import Path

import pytest
from helpers import aries, wait_for, write
from mock_server import mock_server, refusal
from sklearn.metrics import f1_score

from aries_lib.errors import AriesError
from aries_lib.prompting import PromptSettings, load_prompt, prompted_system
from aries_lib.prompting.prompt import BUILT_IN_FOLDER
from aries_lib.prompting.server import key_for
from aries_lib.relations import load_pairs
from aries_lib.study import all_records

TOWN = load_pairs("sample-town")
PAIRS = TOWN.part("test").head(12)
KEY = "sk-made-up-for-this-test"
PROMPT = "template: '{premise} / {conclusion}'\nlabels: {inference: yes, conflict: no, neutral: maybe}\n"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("ARIES_API_KEY", raising=False)
    with mock_server() as mock:
        yield mock


def served(server, folder, model="mock", at_once=1, **settings):
    chosen = PromptSettings(address=server.address, **settings)
    return prompted_system(model, chosen, folder / "answers.sqlite", TOWN, requests_at_once=at_once)


@pytest.mark.parametrize(
    ("label", "answers"),
    [
        ("inference", ["Support.", " **SUPPORT**", "Answer: support", "Support, since it is so", "inference"]),
        ("conflict", ["The answer is attack.", "<think>support?</think>\nAttack", '"attack"']),
        ("neutral", ["Neither", "neither - they differ"]),
        (
            "unanswered",
            ["", "It does not support it.", "support or attack", "<think>support", "related", "unsupported"],
        ),
    ],
)
def test_an_answer_is_read_as_people_would_read_it(label, answers):
    assert [load_prompt("relation").label(answer) for answer in answers] == [label] * len(answers)


@pytest.mark.parametrize("path", sorted(BUILT_IN_FOLDER.glob("*.yml")), ids=lambda path: path.stem)
def test_each_built_in_prompt_reads_its_own_words_and_leaves_braces_alone(path):
    prompt = load_prompt(path.stem)
    assert {prompt.label(word.title() + "."): word for word in prompt.labels.values()} == prompt.labels
    assert prompt.text("a {conclusion}", "b", [("c {label}", "d", "conflict")]).count("{") == 2


def test_yes_and_no_are_words_in_a_prompt_file_however_it_was_saved(tmp_path):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        prompt = load_prompt(write(tmp_path / "p.yml", PROMPT.replace("\n", "\r\n").encode(encoding)))
        assert (prompt.text("a", "b"), prompt.label("No.")) == ("a / b", "conflict")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PROMPT.replace("{premise}", "{premis}"), "template: .*Did you mean 'premise'"),
        (PROMPT.replace("{conclusion}", ""), "template: the blank {conclusion} is missing"),
        (PROMPT.replace("maybe", "Yes"), "labels: give three different words"),
        (PROMPT + "request: {model: other}", "request: the run sets `model`"),
        ("Is it so?", "has `template` and `labels`"),
    ],
)
def test_a_faulty_prompt_file_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(AriesError, match=rf"p\.yml.*{message}"):
        load_prompt(write(tmp_path / "p.yml", text))


def test_examples_are_training_pairs_of_every_label(server, tmp_path):
    system = served(server, tmp_path, shots=2)
    assert set(system.examples) <= set(TOWN.part("train")[["premise", "conclusion", "label"]].itertuples(index=False))
    assert Counter(label for *_, label in system.examples) == dict.fromkeys(TOWN.classes, 2)
    assert all(premise in system.questions(PAIRS)[0] for premise, *_ in system.examples)


def test_a_rate_limit_is_waited_out(server, tmp_path):
    server.reply = lambda question: "attack" if len(server.requests) % 3 == 0 else refusal(429)
    assert served(server, tmp_path).predict(PAIRS) == ["conflict"] * len(PAIRS)
    assert len(server.requests) == 3 * len(PAIRS)


@pytest.mark.parametrize("at_once", [1, 4])
def test_a_run_goes_on_after_a_fault_and_pays_for_no_answer_twice(server, tmp_path, at_once):
    system = served(server, tmp_path, at_once=at_once)
    questions = system.questions(PAIRS)
    server.reply = lambda question: refusal(400) if question == questions[5] else "neither"
    with pytest.raises(AriesError, match="answers so far are kept"):
        system.predict(PAIRS)
    server.reply = lambda question: "attack"
    for _ in range(2):
        assert served(server, tmp_path).predict(PAIRS)[:6] == ["neutral"] * 5 + ["conflict"]
    assert Counter(request.question for request in server.requests) == Counter([*questions, questions[5]])
    assert served(server, tmp_path, model="another").predict(PAIRS)[0] == "conflict"


def test_a_pair_that_the_server_refuses_is_unanswered(server, tmp_path):
    server.reply = lambda question: refusal(400, code="content_filter") if len(server.requests) == 1 else "support"
    system = served(server, tmp_path)
    assert system.predict(PAIRS)[:2] == ["unanswered", "inference"]
    assert system.not_labels == {"(refused: content_filter)": 1}


def test_an_error_names_the_remedy_and_never_the_key(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ARIES_API_KEY", KEY)
    server.reply = lambda question: refusal(401, f"Wrong key: {KEY}.")
    with pytest.raises(AriesError, match=r"Wrong key: \[key\].*ARIES_API_KEY") as failure:
        served(server, tmp_path).predict(PAIRS)
    assert KEY not in "".join(traceback.format_exception(failure.value))
    assert [request.key for request in server.requests] == [f"Bearer {KEY}"]
    for address in (f"http://me:{KEY}@127.0.0.1/v1", f"http://127.0.0.1/v1?key={KEY}"):
        with pytest.raises(AriesError, match="ARIES_API_KEY") as failure:
            PromptSettings(address=address)
        assert KEY not in str(failure.value)


def test_openais_own_key_goes_to_no_other_server(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    served(server, tmp_path).predict(PAIRS.head(1))
    assert (KEY in server.requests[0].key, key_for("https://api.openai.com/v1")) == (False, KEY)


def test_the_notebook_counts_an_answer_that_is_no_label_as_wrong_and_stores_no_key(server, tmp_path, runs, monkeypatch):
    monkeypatch.setenv("ARIES_API_KEY", KEY)
    test = TOWN.part("test")
    questions = served(server, tmp_path).questions(test)
    expected = [label if place % 4 else "unanswered" for place, label in enumerate(test["label"])]
    words = {"inference": "Support.", "conflict": "attack", "neutral": "Neither", "unanswered": f"I was sent {KEY}"}
    answers = dict(zip(questions, map(words.get, expected), strict=True))
    server.reply = lambda question: answers.get(question, "neither")
    system = {"task": "prompt", "model": "mock", "settings": {"address": server.address}}
    prompting = {"corpora": ["sample-town"], "systems": [system]}
    profile = write(tmp_path / "asked.yml", json.dumps({"prompting": prompting}))

    done = aries("run", "--profile", profile, "--jobs", 1)
    assert done.returncode == 0, done.stderr
    (record,) = all_records(runs)
    (scored,) = (evaluation for evaluation in record.trials[0].evaluations if evaluation.subset == "test")
    assert scored.score() == pytest.approx(f1_score(test["label"], expected, labels=TOWN.classes, average="macro"))
    stored = b"".join(path.read_bytes() for path in runs.rglob("*") if path.is_file())
    assert b"I was sent [key]" in stored
    assert KEY.encode() not in stored + (done.stdout + done.stderr).encode()
    listed = aries("errors", "sample-town", "mock:prompt@asked").stdout
    assert listed.count(",unanswered,") == expected.count("unanswered")


@pytest.fixture(scope="module")
def chat_model(tmp_path_factory):
    """Small and random. Its weights are large enough for its answer to depend on the question."""
    import torch
    import transformers as hf

    folder = tmp_path_factory.mktemp("chat")
    torch.manual_seed(0)
    hf.GPT2LMHeadModel(hf.GPT2Config(n_embd=32, n_layer=2, n_head=2, initializer_range=0.5)).save_pretrained(folder)
    tokenizer = hf.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    tokenizer.chat_template = "{% for message in messages %}{{ message['content'] }}{% endfor %}"
    tokenizer.save_pretrained(folder)
    return str(folder)


def test_a_real_server_gives_the_answers_that_the_same_model_gives_here(chat_model, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = tmp_path / "server.log"
    command = [Path(sys.executable).with_name("transformers"), "serve", chat_model, "--device", "cpu"]
    with log.open("w") as output:
        process = subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], stderr=output)
    try:
        systems = [
            prompted_system(chat_model, PromptSettings(address=address, answer_tokens=3), tmp_path / "a.sqlite")
            for address in ("", f"http://127.0.0.1:{port}/v1")
        ]
        wait_for(lambda: "running on" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        for system in systems:
            system.predict(PAIRS)
    finally:
        process.kill()
        process.wait()
    assert systems[0].not_labels == systems[1].not_labels
    assert len(systems[0].not_labels) > len(PAIRS) / 2


def test_an_encoder_decoder_answers_in_batches_as_it_does_one_by_one(tiny_models, tmp_path):
    import transformers as hf

    system = prompted_system(tiny_models["t5"], PromptSettings(answer_tokens=3), tmp_path / "a.sqlite")
    system.predict(PAIRS)
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(tiny_models["t5"])
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny_models["t5"])
    written = [
        model.generate(**tokenizer(question, return_tensors="pt"), max_new_tokens=3)[0]
        for question in system.questions(PAIRS)
    ]
    assert system.not_labels == Counter(tokenizer.batch_decode(written, skip_special_tokens=True))
    with pytest.raises(AriesError, match="writes no text"):
        prompted_system(tiny_models["bert"], PromptSettings(), tmp_path / "a.sqlite")
