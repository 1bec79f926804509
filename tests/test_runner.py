"""`aries run` and plain Papermill, as processes."""

import csv
import json
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from helpers import (
    ARIES,
    PROJECT,
    aries,
    baseline,
    gated_project,
    has_ended,
    wait_for,
    waiting_kernel,
    write,
    write_profile,
)

from aries_lib.errors import AriesError
from aries_lib.experiment.machine import thread_limits
from aries_lib.relations import evaluate, load_pairs
from aries_lib.study import load_records, start_run
from aries_lib.study.jobs import plan_jobs
from aries_lib.study.local import plan_workers
from aries_lib.study.runner import run_profile, steps_in_flight


def papermill(tmp_path, task, **parameters):
    flags = [word for name, value in parameters.items() for word in ("-p", name, str(value))]
    command = [sys.executable, "-m", "papermill", PROJECT / "notebooks" / f"{task}.ipynb", tmp_path / "out.ipynb"]
    return subprocess.run([*command, *flags], capture_output=True, text=True, check=False, cwd=tmp_path)


def test_a_failure_stops_no_other_run_and_a_second_call_does_only_what_is_missing(tmp_path, runs, monkeypatch):
    # A user's own python3 kernel, which must not be the one that runs.
    write(tmp_path / "jupyter/kernels/python3/kernel.json", json.dumps({"argv": ["false"], "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    broken = {"task": "seqcls", "model": str(tmp_path / "jupyter")}
    first = aries("run", "--profile", write_profile(tmp_path / "mine.yml", broken, baseline("majority")))
    assert first.returncode == 1
    (notebook,) = runs.glob("notebooks/seqcls-*.ipynb")
    assert f"See {notebook}" in first.stdout
    assert "Cannot load the model" in first.stdout
    assert "left" in first.stdout
    assert "Device: " in first.stdout
    (record,) = load_records(runs)

    profile = write_profile(tmp_path / "mine.yml", baseline("majority"), baseline("distance"))
    second = aries("run", "--profile", profile)
    assert (second.returncode, "1 done already, 1 to run" in second.stdout) == (0, True)
    assert record in load_records(runs)

    rows = list(csv.DictReader(aries("results", "--results", runs).stdout.splitlines()))
    assert ",".join(rows[0]) == "study,profile,task,model,train,test,size,seed,metric,value"
    scores = {row["metric"]: float(row["value"]) for row in rows if row["model"] == "majority"}
    # Two thirds of the pairs are neutral, and half of the matched ones.
    assert (scores["macro_f1"], scores["matched_macro_f1"]) == pytest.approx((0.8 / 3, 2 / 9), abs=1e-6)

    def missing(*flags):
        return aries("run", "--profile", profile, "--dry-run", *flags).stdout.count("to run")

    assert (missing(), missing("--force")) == (0, 2)
    next(runs.glob("relations/*/*distance*.json")).write_text('{"format_version": 1, "id"')
    assert missing() == 1
    write_profile(profile, baseline("majority"), train_pairs=50)
    assert missing() == 1, "a changed profile must not pass off the old record"


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("sent", ["SIGINT", "SIGKILL"])
def test_stopping_costs_only_the_run_in_flight_and_leaves_no_kernel(tmp_path, runs, sent):
    project = gated_project(tmp_path / "project", tmp_path / "gate")
    profile = write_profile(tmp_path / "mine.yml", baseline("majority"), baseline("tfidf"), baseline("distance"))
    runner = subprocess.Popen(
        [*ARIES, "run", "--profile", profile, "--jobs", "1"],
        cwd=project,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    )
    try:
        kernel = waiting_kernel(tmp_path / "gate")
        runner.send_signal(getattr(signal, sent))
        wait_for(lambda: has_ended(kernel), 30)
        errors = runner.communicate(timeout=30)[1]
    finally:
        runner.kill()
    assert runner.returncode == {"SIGINT": 130, "SIGKILL": -9}[sent]
    assert "Traceback" not in errors
    assert [record.parameters.model for record in load_records(runs)] == ["majority"]


def test_missing_corpora_are_named_and_nothing_runs(no_corpora, runs):
    result = aries("run", "--profile", "cpu", "--only", "train=mtc")
    assert result.returncode == 1
    assert "aries data fetch mtc aaec" in result.stdout
    assert not runs.exists()
    assert "159 runs" in aries("run", "--profile", "paper", "--dry-run").stdout


@pytest.fixture
def machine(monkeypatch):
    """machine(cores, gpus) stands in for the hardware, on which the user has set no limit."""

    def stand_in(cores, gpus=()):
        for name in thread_limits(1):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr("aries_lib.study.local.usable_cores", lambda: cores)
        monkeypatch.setattr("aries_lib.study.local._accelerators", lambda: ("cuda" if gpus else "cpu", gpus))

    return stand_in


@pytest.mark.parametrize(("cores", "wanted", "count"), [(2, None, 9), (2, 8, 9), (8, 3, 9), (8, None, 1), (1, 4, 9)])
def test_threads_never_outnumber_cores(tmp_path, machine, cores, wanted, count):
    machine(cores)
    workers = plan_workers(plan_jobs("quick", [], tmp_path)[:count], wanted, "auto")
    assert cores / 2 < sum(int(environment["OMP_NUM_THREADS"]) for environment in workers.environments) <= cores


@pytest.mark.parametrize(
    ("name", "value", "torch_threads", "blas_threads"),
    [
        ("OMP_NUM_THREADS", "1", "1", "1"),
        ("OMP_NUM_THREADS", "4,2", "4", "4"),
        ("OMP_NUM_THREADS", "64", "8", "8"),
        ("OMP_NUM_THREADS", "", "8", "8"),
        ("MKL_NUM_THREADS", "2", "2", "2"),
        ("OPENBLAS_NUM_THREADS", "1", "8", "1"),
    ],
)
def test_a_users_limit_on_threads_is_kept(tmp_path, machine, monkeypatch, name, value, torch_threads, blas_threads):
    machine(8)
    monkeypatch.setenv(name, value)
    (environment,) = plan_workers(plan_jobs("quick", [], tmp_path)[:1], None, "auto").environments
    assert (environment["OMP_NUM_THREADS"], environment["OPENBLAS_NUM_THREADS"]) == (torch_threads, blas_threads)


def test_each_gpu_gets_one_run_unless_another_device_is_asked_for(tmp_path, machine):
    machine(16, ["2", "5"])
    jobs = plan_jobs("quick", [], tmp_path, "cpu")
    on_gpus, on_cpu = (plan_workers(jobs, None, device) for device in ("auto", "cpu"))
    assert [environment["CUDA_VISIBLE_DEVICES"] for environment in on_gpus.environments] == ["2", "5"]
    assert (on_gpus.device, on_cpu.device) == ("cuda", "cpu")
    assert {job.notebook_parameters().get("device") for job in jobs if job.parameters.uses_torch} == {"cpu"}
    with pytest.raises(AriesError, match="no device 'mps'\\. Choose from: auto, cpu, cuda"):
        plan_workers(jobs, None, "mps")


def finish(job):
    """What the job's notebook does, with a system that answers neutral."""
    run = start_run(job.parameters.task, job.notebook_parameters())
    scored = [
        evaluate(data, subset, pairs, ["neutral"] * len(pairs), data.classes) for data, subset, pairs in run.test_sets()
    ]
    return run.save(scored)


def test_when_a_corpus_goes_back_to_what_it_was_so_do_the_results(tmp_path, runs):
    pairs, corpus = load_pairs("sample-town").pairs, tmp_path / "pairs.csv"
    profile = str(write_profile(tmp_path / "mine.yml", baseline("majority"), corpora=[str(corpus)]))
    versions = {"A": pairs, "B": pairs[(pairs["label"] != "neutral") | (pairs.index % 2 == 0)]}
    shown, made = [], []
    for version in "ABABA":
        versions[version].to_csv(corpus, index=False)
        (job,) = plan_jobs(profile, [], runs)
        if not job.is_done():
            made.append(version)
            finish(job)
        assert run_profile(profile, [], runs)
        (record,) = load_records(runs)
        shown.append(record.evaluation(str(corpus)).scores["macro_f1"])
    assert made == ["A", "B"]
    assert shown[0] == shown[2] == shown[4] != shown[1] == shown[3]


def test_a_run_says_which_rows_it_keeps_out_of_training(tmp_path, runs, capsys):
    pairs = load_pairs("sample-town").pairs
    leaked = pairs[pairs["split"] == "test"].head(2).assign(id=["x", "y"], split="train")
    write(tmp_path / "pairs.csv", pairs.to_csv(index=False) + leaked.to_csv(index=False, header=False))
    profile = write_profile(tmp_path / "mine.yml", baseline("majority"), corpora=[str(tmp_path / "pairs.csv")])
    finish(plan_jobs(str(profile), [], runs)[0])
    assert capsys.readouterr().out.count("2 rows (ids x, y)") == 2, "by the command, and in the notebook"
    assert load_records(runs)[0].training_pairs == (pairs["split"] == "train").sum()


def test_new_weights_in_a_model_folder_make_another_run(tmp_path, runs):
    weights = write(tmp_path / "model" / "model.safetensors", "first")
    profile = str(write_profile(tmp_path / "mine.yml", {"task": "seqcls", "model": str(weights.parent)}))
    finish(plan_jobs(profile, [], runs)[0])
    assert plan_jobs(profile, [], runs)[0].is_done()
    write(weights, "other")
    assert not plan_jobs(profile, [], runs)[0].is_done()


def test_the_steps_of_a_run_are_shown_until_its_record_is_written(runs):
    jobs = plan_jobs("quick", ["task=seqcls"], runs)
    write(jobs[0].progress_file, json.dumps({"step": 1200, "steps": 2000, "epoch": 2, "epochs": 3}))
    assert steps_in_flight(jobs, since=0) == f"{jobs[0].parameters}: epoch 2/3, step 1,200/2,000"
    finish(jobs[0])
    assert steps_in_flight(jobs, since=0) == ""


def test_publishing_puts_no_notebook_among_the_records(tmp_path, runs):
    job = plan_jobs("quick", [], PROJECT / "results")[0]
    assert job.executed_notebook.is_relative_to(runs)
    assert replace(job, results=tmp_path / "mine").executed_notebook.is_relative_to(tmp_path / "mine")


def test_plain_papermill_trains_a_model_from_a_folder(tmp_path, runs, tiny_models):
    done = papermill(tmp_path, "seqcls", model=tiny_models["gpt2"], frozen_layers=1, epochs=1, bfloat16="false", seed=4)
    assert done.returncode == 0, done.stderr
    (record,) = load_records(runs)
    assert (record.model["architecture"], record.model["precision"], record.parameters.seed) == (
        "decoder",
        "float32",
        4,
    )
    assert record.parameters.label != "quick"
    assert len(list(runs.glob("weights/*.safetensors"))) == 1


def test_a_misspelt_parameter_is_refused(tmp_path, runs):
    done = papermill(tmp_path, "baseline", trian="sample-town")
    assert done.returncode != 0
    assert "Unknown parameter 'trian'. Did you mean 'train'?" in done.stderr
    assert not runs.exists()


def test_a_run_whose_loss_is_not_finite_writes_no_record(tmp_path, runs, tiny_models):
    done = papermill(tmp_path, "seqcls", model=tiny_models["t5"], frozen_layers=0, learning_rate=1e30)
    assert "not finite" in done.stderr
    assert load_records(runs) == []
