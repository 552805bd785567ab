"""The summary's sentences, the methods paragraph, and what figures leave out."""

import io
import re
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from fontTools.ttLib import TTFont
from matplotlib.figure import Figure
from pypdf import PdfReader
from support import static_cohort

from evidence_learning import Study
from evidence_learning.analysis.figure_tables.answer_figures import improvement_figure
from evidence_learning.analysis.figure_tables.panels import figure_table, left_out, points
from evidence_learning.analysis.measures.comparison import distinct_fits
from evidence_learning.analysis.measures.windows import sliding_windows
from evidence_learning.analysis.rules.table import COLUMNS as RULE_COLUMNS
from evidence_learning.analysis.settings import AnalysisSettings
from evidence_learning.plots.sheet import Sheet
from evidence_learning.plots.style import use_style
from evidence_learning.report.answers import answers
from evidence_learning.report.charts import Chart, Line
from evidence_learning.report.methods import methods
from evidence_learning.report.other_scripts import with_any_script
from evidence_learning.report.pictures import Picture
from evidence_learning.report.references import REFERENCES
from evidence_learning.report.results import Results
from evidence_learning.report.summary import render_page
from evidence_learning.report.wording import p_text, rounded
from evidence_learning.simulation.designed import cue_learners
from evidence_learning.storage import write_csv

SOFTWARE = {"version": "1.2", "commit": None, "python": "3.12.1", "packages": {"numpy": "2.0"}}


class Files(dict):
    __getattr__ = dict.__getitem__


def results_of(study, folder):
    """As the `verdicts` target stores them, with the table of the first answer's figure."""
    tables = {
        "claims": study.verdicts(),
        "individual": study.participant_verdicts(),
        "concerns": pd.DataFrame({"warning": []}),
        "improvement": improvement_figure(study.trials, AnalysisSettings()),
    } | ({"contrasts": study.contrasts()} if study.dataset.design.factors else {})
    files = Files(dataset=folder / "dataset.json", tables=[folder / "improvement.csv"])
    study.dataset.save(files.dataset)
    for name, table in tables.items():
        files[name] = folder / f"{name}.csv"
        write_csv(table, files[name], simulated=study.dataset.simulated)
    for name in ("trials", "exclusions"):
        files[name] = folder / f"{name}.parquet"
        getattr(study, name).to_parquet(files[name])
    return Results(files)


def text_of(answer):
    return " ".join(finding.sentence for finding in answer.findings)


@pytest.fixture(scope="module")
def learners(tmp_path_factory):
    """Six fast learners and six slow ones, and one who left early. Three responses are lost."""
    table = cue_learners(np.random.default_rng(0), [[0.1]] * 6 + [[0.01]] * 7, 300, decay=0.005)
    table["group"] = np.repeat(["*fast*"] * 6 + ["slow"] * 7, 300)
    table.loc[[100, 500, 1100], "choice"] = np.nan
    design = {"evidence": "cues", "between": ["group"]}
    with pytest.warns(UserWarning, match="Left out"):
        study = Study(table[:-280], models=[], design=design)
    return table[:-300], study, results_of(study, tmp_path_factory.mktemp("learners"))


def test_learners_get_a_yes_with_numbers_that_are_those_of_the_trials(learners):
    table, study, results = learners
    found = {answer.figure: answer for answer in answers(results)}
    # Learners who forget so little leave too faint a trace of single trials for twelve to show it.
    expected = ["Yes", "Yes", "The data cannot tell", "Yes", "No warnings"]
    assert [answer.in_short for answer in found.values()] == expected
    correct, who = (table["choice"] == table["target"]) * 1.0, table["participant"]
    correct = correct.where(table["choice"].notna())
    first, last = (
        correct[inside].groupby(who).mean().mean()
        for inside in (table["trial"] <= 80, table["trial"] > 220)
    )
    assert f"{first:.0%} over the first 80 trials and {last:.0%}" in text_of(found["improvement"])
    pattern = r"(\S+) percentage points.*? interval (\S+) to (\S+);"
    told = re.search(pattern, text_of(found["improvement"]).replace("\N{MINUS SIGN}", "-"))
    errors = study.verdicts().set_index("claim").loc["errors_fall", ["statistic", "low", "high"]]
    assert list(map(float, told.groups())) == pytest.approx(list(100 * errors), rel=0.02)
    fast, slow = correct.groupby(table["group"]).mean()
    told = re.search(
        r"slow minus \*fast\*: a reliable .*? by .(\S+) points", text_of(found["contrasts"])
    )
    assert float(told[1]) == pytest.approx(100 * (fast - slow), abs=0.2)


@pytest.mark.parametrize(
    ("verdicts", "best", "in_short"),
    [
        (["supported", "not supported"], [True, False], "delta"),
        (["supported", "inconclusive"], [True, True], "No single rule"),
        (["inconclusive", "not supported"], [True, False], "The data cannot tell"),
        (["not supported", "not supported"], [True, False], "None of these"),
    ],
)
def test_a_rule_is_named_only_if_it_is_supported_and_alone(
    learners, tmp_path, verdicts, best, in_short
):
    table = pd.DataFrame(0.1, range(3), RULE_COLUMNS).assign(
        rule=["none", "delta", "_mine"],
        verdict=["not applicable", *verdicts],
        best=[False, *best],
        converged=[True, True, False],
        note="",
    )
    files = Files(learners[2].files, rules=tmp_path / "rules.csv")
    write_csv(table, files.rules, simulated=True)
    answer = answers(Results(files))[3]
    assert (answer.question, answer.in_short) == ("By which rule?", in_short)
    assert text_of(answer).endswith("did not converge for _mine.")
    text = methods(Results(files), learners[1].config.cleaning, [SOFTWARE])
    assert r"with the delta rule (delta) and our own rule \_mine." in text
    assert "- Ashwood" in text


def test_people_who_get_worse_are_not_said_to_improve(tmp_path):
    table = static_cohort(np.linspace([3, 3], [0.2, 0.2], 300), 6, 300)
    improves, change, *_ = answers(results_of(Study(table, models=[]), tmp_path))
    assert (improves.in_short, change.in_short) == ("No", "Yes")
    assert "no reliable fall in the error rate. It changes by +" in text_of(improves)


def test_the_small_print_has_the_unit_of_its_sentence(tmp_path):
    improves, *_ = answers(results_of(Study(static_cohort([1, 1], 6, 100), models=[]), tmp_path))
    sentence, note, _ = improves.findings[1]
    bound = re.search(r"could reach .(\S+) percentage points", note)[1]
    assert float(bound) == pytest.approx(float(re.search(r"interval .(\S+)", sentence)[1]), abs=1)


def test_the_answers_lead_unless_the_paper_does_and_idle_claims_stay_out_of_the_table(learners):
    for paper_first in (False, True):
        page = render_page("verdicts", "study", learners[2], paper_first=paper_first)
        assert (page.index("Errors fall with") < page.index("Do they improve?")) == paper_first
        assert "not applicable" not in page


def test_the_methods_count_what_was_excluded_and_cite_only_what_ran(learners):
    _, study, results = learners
    text = methods(results, study.config.cleaning, [SOFTWARE, SOFTWARE | {"python": "3.13.0"}])
    for part in (
        "simulated choices of 12 participants",
        r"\*fast\* (n = 6) and slow (n = 6)",
        "We excluded 1 further participant (simulated-013)",
        "Of 3,600 trials, 3,597 were scored. The others (3 with no response)",
        "evidence-learning 1.2 under Python 3.12.1 or 3.13.0, with NumPy 2.0",
    ):
        assert part in text
    paragraph, references = text.split("## References")
    assert not re.search("reaction time|cross-validation|Firth|Roy|Ashwood", text)
    for key, reference in REFERENCES.items():
        assert (key in paragraph) == (reference in references)


def test_a_joint_fit_counts_once_and_is_as_bad_as_its_worst_row():
    rows = pd.MultiIndex.from_product(
        [["own", "joint"], ["0", "all"], ["a", "b", "c"]], names=["model", "fold", "participant"]
    ).to_frame(index=False)
    fits = rows.assign(joint=rows["model"] == "joint", converged=~rows.index.isin([0, 1, 7, 8]))
    counted = distinct_fits(fits).groupby("model")["converged"].agg(["size", "sum"])
    assert counted.to_numpy().tolist() == [[2, 1], [6, 4]]


@pytest.mark.parametrize("trials", [50, 400, 100_000])
def test_curves_reach_the_first_and_the_last_trials(trials):
    starts, lengths = sliding_windows(trials, AnalysisSettings().curve_length(trials, 24), 120)
    assert (starts[0], starts[-1] + lengths[-1]) == (0, trials)
    assert max(lengths[0], lengths[-1]) <= trials / 20
    assert (np.diff(starts + lengths / 2) > 0).all()


def test_a_panel_that_does_not_apply_leaves_the_figure_and_its_caption(tmp_path):
    drawn = [points(panel, "all", value=[1.0]) for panel in "ace"]
    table, pdf, png = (str(tmp_path / f"figure3.{suffix}") for suffix in ("csv", "pdf", "png"))
    write_csv(figure_table([*drawn, left_out("bd", "Absent.")]), table, simulated=False)
    sheet = Sheet(table, "", [["a", "b"], ["d", "d"], ["c", "e"]], height=3)
    sheet.save(pdf, png, "")
    assert list(sheet.axes) == ["a", "c", "e"]
    assert sheet.axes["a"].get_position().width > 0.8
    assert re.findall(r"\((\w)\)", Picture.load(png).caption) == ["a", "e"]


@pytest.mark.parametrize("label", ["患者对照환자", "रोगी ผู้ป่วย مريض ታካሚ Δ"])
def test_labels_in_any_script_are_drawn(label):
    use_style(label)
    figure, file = Figure((2, 0.5)), io.BytesIO()
    figure.text(0, 0.5, label)
    figure.savefig(file, format="pdf")  # a missing glyph warns, which fails the test
    assert label[0] in PdfReader(file).pages[0].extract_text()


def test_a_page_carries_the_glyphs_of_its_labels_and_no_others():
    plain = "<style></style>Müller Δ Форма"
    assert with_any_script(plain) == plain
    page = with_any_script(plain + " 对照 ผู้ مريض, 64% גודל 0.49")
    files = (io.BytesIO(b64decode(x)) for x in re.findall(r"base64,([^)]+)", page))
    assert {chr(code) for file in files for code in TTFont(file).getBestCmap()} == set("对照ผู้")
    assert len(page) < 50_000
    assert "مريض&lrm;, 64% גודל&lrm; 0.49" in page


def test_a_charts_line_passes_through_its_ticks():
    line = Line("", "", np.array([0, 50, 100]), np.array([-1.0, np.nan, 1.0]))
    chart = Chart("", [line], 100, np.array([50]))
    drawn = np.array(re.findall(r"-?\d+", chart.path(line)), int).reshape(-1, 2).cumsum(0)
    x, y = ({label: at for at, label in ticks} for ticks in (chart.x_ticks, chart.y_ticks))
    assert drawn.tolist() == [[x["0"], y["-1"]], [x["100"], y["1"]]]
    assert y["1"] < chart.level < y["-1"]


def test_numbers_in_sentences_keep_their_size_and_their_side_of_the_threshold():
    assert [rounded(x) for x in (0.000123, 9.996, 1234.5)] == ["0.00012", "10", "1230"]
    assert [p_text(p) for p in (0.0002, 0.04996)] == ["p < 0.001", "p = 0.04996"]
