"""Labels, `where` and users' own tasks, on stays whose answers are known."""

import polars as pl
import pytest
from invented import HEART_RATE

from protodoctor.cohorts.expressions import Condition
from protodoctor.cohorts.tasks import Task
from protodoctor.core.errors import InputError
from protodoctor.runner.plan import Plan
from protodoctor.runner.settings import resolve_settings


def labels(hospital, **options):
    cohort = hospital.extract("corrected", **options)
    assert cohort.samples.columns == ["stay_id", "hours", "label"]
    return dict(cohort.samples.select("stay_id", "label").rows())


def planned(**given):
    return Plan(resolve_settings(given), given)


def test_long_stays(hospital):
    for number, hours in enumerate([72, 73, 168, 169], start=1):
        hospital.stay(number, hours=hours)
    assert labels(hospital, task="long-stay-3") == {1: 0, 2: 1, 3: 1, 4: 1}
    assert labels(hospital, task="long-stay-7") == {1: 0, 2: 0, 3: 0, 4: 1}


def test_a_death_on_the_ward_is_no_icu_death(hospital):
    hospital.stay(1, death=70).stay(2, death=150).stay(3)
    assert labels(hospital) == {1: 1, 2: 1, 3: 0}
    assert labels(hospital, task="icu-mortality") == {1: 1, 2: 0, 3: 0}
    assert labels(hospital, task="readmission") == {1: 0, 2: 0, 3: 0}


def test_a_cohort_at_hour_24_does_not_ask_who_will_stay_48(hospital):
    hospital.stay(1, hours=30).stay(2).stay(3, hours=20)
    assert list(labels(hospital, hours=24)) == [1, 2]
    assert hospital.extract("benchmark", hours=24).stays["stay_id"].to_list() == [2]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("age >= 65", [2, 3]),
        ("AGE > 64 and Sex == 'Male'", [3]),
        ("sex IN ('female') AND care_unit = 'micu'", [1, 2]),
        ("heart_rate > 100", [1]),
        ('"Heart Rate" > 100 OR hr IS NULL', [1, 3]),
    ],
)
def test_where_reads_what_is_known_at_the_prediction_time(hospital, where, kept):
    hospital.stay(1, age=40).stay(2, age=65).stay(3, age=80, sex="M")
    hospital.chart(HEART_RATE, "60", 1).chart(HEART_RATE, "120", 47).chart(HEART_RATE, "60", 49)
    for value, hours in (("120", 1), ("60", 47), ("120", 49)):
        hospital.chart(HEART_RATE, value, hours, stay=2, admission=102)
    assert list(labels(hospital, where=where)) == kept


def test_an_own_task_counts_those_whose_outcome_is_unknown(hospital):
    task = Task(
        name="early-death",
        label="CASE WHEN los_hours < 100 THEN mortality = 1 END",
        eligible="age < 80",
        words={"outcome": "an early death"},
    )
    hospital.stay(1, death=70).stay(2).stay(3, hours=120).stay(4, age=85)
    assert labels(hospital, task=task) == {1: 1, 2: 0}
    cohort = hospital.extract("corrected", task=task)
    assert [cohort.facts["flow"][step]["stays"] for step in ("alive", "eligible", "labelled")] == [
        4,
        3,
        2,
    ]
    assert cohort.identity.task.words.positive == "had an early death"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"where": "mortality = 0"}, "mortality, which is not known at the prediction time"),
        ({"where": "age > 1 AND NOT (LOS_HOURS < 100)"}, "los_hours, which is not known"),
        ({"where": "agee > 65"}, "Did you mean 'age'"),
        ({"where": "sex = female"}, "single quotes"),
        ({"where": "lactate > 2"}, "add_variables=lactate"),
        ({"where": "age >"}, "cannot be read"),
        ({"task": "long-stay"}, "Did you mean 'long-stay-"),
        ({"source": "physionet2012", "task": "long-stay-7"}, "no lengths of ICU stay"),
        ({"task": "mine", "tasks": {"mine": {"lable": "age > 1"}}}, "Did you mean 'label'"),
        (
            {"task": "mine", "tasks": {"mine": {"label": "age > 1", "eligible": "mortality = 0"}}},
            "not known at the prediction time",
        ),
    ],
)
def test_refusals_come_before_any_job(given, message):
    with pytest.raises(InputError, match=message):
        planned(**given)


@pytest.mark.parametrize(
    "text",
    [
        "age IN (SELECT * FROM read_csv('{}'))",
        "age > 1 FROM read_csv('{}')",
        "age > 1; COPY (SELECT 1) TO '{}'",
        "getenv('HOME') = '{}'",
        "age > avg(age)",
        "age > lead(age) OVER ()",
        "COLUMNS(*) > 0",
        "#1 > 0",
        "random() < 0.5",
    ],
)
def test_an_expression_reaches_no_file_and_no_other_stay(tmp_path, text):
    path = tmp_path / "ages.csv"
    path.write_text("age\n70\n")
    with pytest.raises(InputError, match=r"cannot be read|beyond one stay"):
        Condition(text.format(path), "where")
    assert path.read_text() == "age\n70\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sex != 'femal'", "Did you mean 'female'"),
        ("sex = 1", "compares sex with '1'"),
        ("age", "neither true nor false"),
        ("age = 'old'", "compares text with a number"),
    ],
)
def test_a_condition_that_would_mislead_is_refused(text, message):
    table = pl.DataFrame(
        {"age": [70.0], "sex": pl.Series(["male"], dtype=pl.Enum(["female", "male"]))}
    )
    with pytest.raises(InputError, match=message):
        Condition(text, "where").holds(table)


def test_another_task_gets_a_folder_of_its_own():
    assert planned().settings.out.endswith("results/simulated")
    assert planned(task="long-stay-7").settings.out.endswith("results/simulated-long-stay-7")
