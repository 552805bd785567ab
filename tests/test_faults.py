"""Runs that are killed, fail, or meet changed input."""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from checkout import ROOT, Lab, contents, needs_posix
from support import static_cohort

from evidence_learning.runtime.provenance.audit import audit, trace
from evidence_learning.runtime.provenance.record import Provenance, digests

pytestmark = pytest.mark.slow
resource = pytest.importorskip("resource", reason="these faults need Unix's signals and limits")

CONFIG = {
    "study": "s",
    "data": {"path": "t.csv"},
    "design": {"evidence": "samples"},
    "models": ["d_gbml"],
    "model_settings": {"d_gbml": {"prior_strengths": [1, 10]}},
    "cross_validation": {"folds": 3},
    "fit": {"shard_size": 2},
}


def tables(results):
    paths = [*results.rglob("*.csv"), *results.rglob("*.parquet")]
    return digests([path for path in paths if results / "kept" not in path.parents], results)


def new_lab(folder):
    lab = Lab(folder)
    static_cohort([1, 0.5, 1], 4, 300).to_csv(folder / "t.csv", index=False)
    lab.write_config("config.yaml", **CONFIG)
    return lab


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    lab = new_lab(tmp_path_factory.mktemp("reference"))
    raw = lab.folder / "t.csv"
    before = raw.read_bytes(), raw.stat().st_mtime_ns
    lab.snakemake("compare")
    assert (raw.read_bytes(), raw.stat().st_mtime_ns) == before
    return lab


@pytest.fixture
def lab(reference, tmp_path):
    shutil.copytree(reference.folder, tmp_path / "lab")
    return Lab(tmp_path / "lab")


@needs_posix
def test_a_killed_run_resumes_to_the_same_tables_as_another_folder_and_core_count(
    reference, tmp_path
):
    lab, results = new_lab(tmp_path), tmp_path / "results/s"
    run = lab.start("compare", "--cores", "1", start_new_session=True)
    deadline = time.monotonic() + 300
    while len(list(results.glob("logs/d_gbml/inner-*.log"))) < 2:
        assert time.monotonic() < deadline
        assert run.poll() is None
        time.sleep(0.01)
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    finished = {job["id"] for job in Provenance.load(results).jobs}
    assert len(finished) >= 3
    for name in ("1-2", "3-4"):
        if not (shard := results / f"fits/d_gbml/inner/{name}.parquet").exists():
            shard.write_bytes(b"half a table")
    assert "unfinished" in audit(results).problems[0]
    (results / "NOTES.txt").write_text("mine")

    before = contents(results)
    lab.snakemake("compare", "--unlock")
    assert contents(results) == before
    lab.snakemake("compare", "--cores", "1")
    assert finished < {job["id"] for job in Provenance.load(results).jobs}
    assert tables(results) == tables(reference.folder / "results/s")
    assert audit(results).problems == ["unrecorded: NOTES.txt"]


def test_a_failed_write_leaves_no_file(tmp_path):
    lab, results = new_lab(tmp_path), tmp_path / "results/s"

    resource = pytest.importorskip("resource")

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    output = lab.snakemake("compare", succeeds=False, preexec_fn=full_disk)
    assert "File too large" in output
    assert tables(results) == {}
    assert audit(results).problems == ["unfinished: the last run failed"]


@pytest.mark.parametrize(
    ("addition", "message"),
    [("p0,1,1,1,1,1,1\n", "t.csv, row 1202, column 'trial'"), (None, "t.csv is empty")],
)
def test_bad_input_leaves_earlier_results_intact(lab, addition, message):
    raw, results = lab.folder / "t.csv", lab.folder / "results/s"
    before = digests(filter(os.path.isfile, results.rglob("*")))
    raw.write_text(raw.read_text() + addition if addition else "")
    output = lab.snakemake("compare", succeeds=False)
    assert message in output
    assert "Traceback" not in output
    assert digests(filter(os.path.isfile, results.rglob("*"))) == before


def test_changed_data_move_aside_even_what_this_run_does_not_remake(lab):
    raw, results = lab.folder / "t.csv", lab.folder / "results/s"
    old = (results / "comparison.csv").read_bytes()
    raw.write_text(raw.read_text() + "p0,301,1,1,1,1,1\n")
    os.utime(raw, (0, 0))
    assert "stale: comparison.csv (it was made from data/dataset.json)" in (audit(results).problems)
    lab.snakemake("results/s/exclusions.csv")
    assert not (results / "comparison.csv").exists()
    assert (results / "stale/comparison.csv").read_bytes() == old
    assert not (results / "stale/exclusions.csv").exists()
    assert any("stale/comparison.csv" in problem for problem in audit(results).problems)


def test_a_changed_setting_reruns_results_that_came_without_snakemakes_records(lab):
    results = lab.folder / "results/s"
    shutil.rmtree(lab.folder / ".snakemake")
    settings = {"d_gbml": {"prior_strengths": [7]}}
    loading = Provenance.load(results).makers()["data/recorded.parquet"]
    lab.write_config("config.yaml", **CONFIG | {"model_settings": settings})
    assert any("model.d_gbml has changed" in problem for problem in audit(results).problems)
    lab.snakemake("compare")
    makers = Provenance.load(results).makers()
    assert ",7," in (results / "fits.csv").read_text()
    assert makers["data/recorded.parquet"] == loading
    used = makers["fits/d_gbml/refit/1-2/fits.parquet"]["settings"]["model.d_gbml"]["settings"]
    assert used["prior_strengths"] == [7]
    assert audit(results).problems == []


def test_two_studies_keep_out_of_each_others_files(lab):
    before = tables(lab.folder / "results/s")
    one = lab.write_config("one.yaml", **CONFIG | {"variant": "b", "cleaning": {"max_trials": 99}})
    two = lab.write_config("two.yaml", **CONFIG | {"study": "s-b"})
    lab.snakemake("results/s-b/exclusions.csv", "--configfile", one)
    assert "holds another study" in lab.snakemake("--configfile", two, succeeds=False)
    assert tables(lab.folder / "results/s") == before


def test_an_input_that_a_run_would_overwrite_is_refused(lab):
    lab.write_config("config.yaml", **CONFIG | {"data": {"path": "results/s/data/trials.parquet"}})
    before = tables(lab.folder / "results/s")
    assert "could be overwritten" in lab.snakemake("compare", succeeds=False)
    assert tables(lab.folder / "results/s") == before


def test_a_trace_ends_at_the_raw_data(reference):
    *_, last = trace(reference.folder / "results/s", "comparison.csv")
    digest = hashlib.sha256((reference.folder / "t.csv").read_bytes()).hexdigest()
    assert last == f"raw data t.csv, SHA-256 {digest}"


def test_an_absent_or_malformed_config_is_named(lab):
    (lab.folder / "bad.yaml").write_text("study: a\n data: [")
    for name, message in (("bad.yaml", "line 2"), ("absent.yaml", "There is no file")):
        output = lab.snakemake("--configfile", name, succeeds=False)
        assert message in output
        assert "Traceback" not in output


def test_an_audit_of_a_copy_names_each_altered_missing_and_stray_file(reference, tmp_path):
    copy = shutil.copytree(reference.folder / "results/s", tmp_path / "a/b/copy")
    assert audit(copy).problems == []
    (copy / "comparison.csv").write_text("model,nll\nd_gbml,0.1\n")
    (copy / "pairwise.csv").unlink()
    (copy / "extra.csv").touch()
    found = subprocess.run(
        [sys.executable, "-m", "evidence_learning", "audit", copy], capture_output=True, text=True
    )
    assert found.returncode == 1
    assert found.stdout.splitlines()[:3] == [
        "altered: comparison.csv",
        "missing: pairwise.csv",
        "unrecorded: extra.csv",
    ]


SCAN = """
import sys, torch
from evidence_learning.compute.scan import scan
from evidence_learning.compute.stimuli import Stimuli
one = torch.ones(1, 1, 1, dtype=getattr(torch, sys.argv[1]))
stimuli = Stimuli(one.repeat(1, 2, 1), torch.arange(1), one[0].repeat(1, 2))
print(scan(one, one, 0 * one[0], -one[0], stimuli).logits().tolist())
"""


def scan_in_new_process(dtype, *prefix, **environment):
    command = [*prefix, sys.executable, "-c", SCAN, dtype]
    return subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    )


def test_jobs_can_fill_a_cold_compile_cache_at_the_same_moment(tmp_path):
    for _ in ("cold", "warm"):
        jobs = [scan_in_new_process(t, NUMBA_CACHE_DIR=str(tmp_path)) for t in ("float", "double")]
        assert [job.communicate()[0] for job in jobs] == ["[[0.0, 0.5]]\n"] * 2
        assert len(list(tmp_path.rglob("*forward*.nbc"))) == 2


@pytest.mark.longest
@needs_posix
def test_a_read_only_installation_works_without_any_cache_folder(tmp_path):
    source = shutil.copytree(
        ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__")
    )
    subprocess.run(["chmod", "-R", "a-w", source], check=True)
    # Root ignores file modes, unless it gives up that power.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    places = dict.fromkeys(["PYTHONPATH", "HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(source))
    assert scan_in_new_process("double", *as_user, **places).communicate()[0] == "[[0.0, 0.5]]\n"
    assert not list(source.rglob("*.nb?"))
