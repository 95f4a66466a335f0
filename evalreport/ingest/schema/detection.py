"""Chooses the task for a table, and refuses the options that the chosen task has no use for."""

from collections.abc import Iterable

from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.core.roles import LABEL, OUTPUT_KINDS, SCORE, Role, flag_of
from evalreport.core.task import Task, task_named, tasks
from evalreport.ingest.columns.inference import no_output
from evalreport.ingest.inputs import Fit, TaskInputs, given_options
from evalreport.ingest.outcomes import Outcomes, apparent_outcomes, labelled_and_predicted
from evalreport.ingest.profiling.profiled import ProfiledTable


def inputs_of(task: Task) -> type[TaskInputs]:
    return task.load("inputs")


def stated_outcomes(config: Config) -> Outcomes | None:
    """What --task says that labels and predictions are, or None where their cells must show it."""
    if not config.task:
        return None
    inputs = inputs_of(task_named(config.task))
    if inputs.outcomes is Outcomes.CLASSES and SCORE in inputs.outputs:
        return None  # a column called `prediction` may turn out to hold the scores
    return inputs.outcomes


def detect(table: ProfiledTable) -> TaskInputs:
    """The inputs of the task that --task names, or else of the one that fits the table best."""
    if table.config.task:
        task = task_named(table.config.task)
        return inputs_of(task)(task, table)
    candidates = [inputs_of(task)(task, table) for task in tasks().values()]
    fits: dict[TaskInputs, Fit] = {}
    for candidate in sorted(candidates, key=lambda one: -one.surest_fit):
        if candidate.surest_fit >= max(fits.values(), default=Fit.NONE):
            fits[candidate] = candidate.fit()
    best = [candidate for candidate in candidates if fits.get(candidate) == max(fits.values())]
    if len(best) > 1:
        raise InputError(_tie(table, [candidate.task.name for candidate in best]))
    return best[0]


def _tie(table: ProfiledTable, names: list[str]) -> str:
    """The message that asks the user to choose among these tasks."""
    choices = " or ".join(f"--task {name}" for name in names)
    if apparent_outcomes(table) is not None:
        return f"{table.name}: with these options, it could be read in more than one way. Pass {choices}."
    place = table.place(Role(LABEL))
    labels, predicted = labelled_and_predicted(table)
    if labels ^ predicted == {"-1", "0"} and labels & predicted == {"1"}:
        return (
            f"{place} and its predictions differ in -1 and 0. If both mean the negative class, spell them alike; "
            f"if not, pass {choices}."
        )
    return f"{place} and its predictions hold whole numbers, which could be classes or amounts. Pass {choices}."


def refuse_idle_options(inputs: TaskInputs) -> None:
    """Refuses another task's options, and stated outputs that this task does not read."""
    table, config = inputs.table, inputs.table.config

    def refusal(option: str, owners: Iterable[Task], fix: str = "Drop the option") -> InputError:
        return InputError(
            f"{flag_of(option)} is for a {' or '.join(task.name for task in owners)} task, and {table.name} is read as "
            f"{inputs.task.name}. {fix}, or check --label and --task."
        )

    for kind in OUTPUT_KINDS:
        if kind not in inputs.outputs and table.roles.stated(kind):
            if not getattr(config, kind.name):  # they are the items of a list that another option names
                raise InputError(no_output(table.name, table.columns))
            owning = (task for task in tasks().values() if kind in inputs_of(task).outputs)
            raise refusal(kind.name, owning, f"Name the model's output with {flag_of(inputs.outputs[0].name)}")

    own = {name for group in inputs.task.options for name in group.model_fields}
    own.update(inputs.task.borrowed_options)
    owners: dict[str, list[Task]] = {}
    for task in tasks().values():
        for option in given_options(config, task.options):
            owners.setdefault(option, []).append(task)
    for option in owners:
        if option not in own:
            raise refusal(option, owners[option])

    if inputs.outcomes is Outcomes.AMOUNTS and config.letter_case and not (config.slice_columns or config.feature):
        raise InputError(f"--letter-case bears on classes and slices, and {table.name} has neither. Drop it.")
