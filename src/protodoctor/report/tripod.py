"""A TRIPOD+AI draft. All of its numbers come from one cohort, which it names."""

from protodoctor.features.cohort import StoredCohort
from protodoctor.report.blocks import Section, Table
from protodoctor.report.leaderboard import Leaderboard
from protodoctor.report.wording import PARTS, capitalised, filter_name, question_of, time_of

BLANK = "[For the authors: __________]"


def tripod_section(
    checklist: dict[str, list[str]], cohort: StoredCohort, board: Leaderboard
) -> Section:
    """`checklist` is the content of config/tripod.yaml, and `board` the cohort's leaderboard."""
    context, identity, schema = board.context, cohort.identity, cohort.schema
    count, words = context.disclosure.count, context.task.words
    sizes = [
        f"{PARTS[part].lower()} {count(own['stays'])} stays "
        f"({words.events}: {count(own['positive'])})"
        for part, own in cohort.facts["parts"].items()
    ]
    known = {
        "source": context.data_name,
        "credit": context.credit,
        "cohort": identity.cohort_name,
        "question": question_of(identity),
        "outcome": capitalised(words.outcome),
        "label": context.task.label,
        "time": time_of(identity),
        "hours": identity.hours,
        "split": context.split,
        "preset": context.preset,
        "filters": "; ".join(filter_name(step, context) for step in list(cohort.facts["flow"])[1:]),
        "variables": ", ".join(variable.label for variable in schema.variables),
        "statics": ", ".join(static.label for static in schema.statics) or "none",
        "limits": "were deleted" if schema.apply_limits else "were kept, as in the benchmark",
        "sizes": ", ".join(sizes),
        "models": "; ".join(board.labels.values()),
        "leader": board.leader,
        "blank": BLANK,
    }
    rows = [
        [item, topic, (texts[-1] if context.task.hourly else texts[0]).format(**known)]
        for item, (topic, *texts) in checklist.items()
    ]
    table = Table(
        name="tripod",
        title=f"What this run can answer, and what only its authors can: {identity.cohort_name}",
        columns=["Item", "Topic", "Draft"],
        rows=rows,
        folded=True,
        notes=[
            "A draft, in our own words, after Collins et al., BMJ 385:e078378, 2024. Check it "
            "against the checklist itself: software cannot certify compliance.",
            *context.disclosure.notes,
        ],
    )
    return Section(title="TRIPOD+AI draft", blocks=[table])
