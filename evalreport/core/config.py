"""The options of an audit. The command line, the Python API and TOML files all fill this one model."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Self, TypeVar

from pydantic import ValidationError, create_model, model_validator
from pydantic_core import ErrorDetails

from evalreport.core.config_file import read_toml
from evalreport.core.errors import refuse, suggestion
from evalreport.core.options import EVERY_MODEL, NamedSlice, Options, Settings
from evalreport.core.roles import flag_of
from evalreport.core.shared_options import (
    ColumnOptions,
    PolicyOptions,
    ReadingOptions,
    ReportOptions,
    ScheduleOptions,
    SliceOptions,
    TableOptions,
    Waiver,
)
from evalreport.core.task import tasks

Group = TypeVar("Group", bound=Options)
Model = TypeVar("Model", bound=Settings)
# By the first word of the type of a Pydantic error, what the option takes.
_WANTED = {
    "float": "a number",
    "int": "a whole number",
    "date": "a date such as 2030-06-30",
    "dict": "a table of keys and values",
}


class Config(ReportOptions, ScheduleOptions, PolicyOptions, SliceOptions, ReadingOptions, ColumnOptions, TableOptions):
    """The options that all tasks share. An audit's config is of `config_model()`, which has the tasks' own too."""

    def of(self, group: type[Group]) -> Group:
        """This config, typed as one of its groups. That is how a task reads its own options."""
        assert isinstance(self, group), f"no task declares {group.__name__}"
        return self

    @property
    def task_slices(self) -> list[NamedSlice]:
        """The `named_slices` of every group of options."""
        groups = [group for group in reversed(type(self).__mro__) if "named_slices" in vars(group)]
        return [named for group in groups for named in vars(group)["named_slices"](self)]

    @property
    def slice_columns(self) -> list[str]:
        """Every slice, once: those of --slice, and then those that a task's options name."""
        return list(dict.fromkeys([*self.slice, *(named.column for named in self.task_slices)]))

    @property
    def categorical_columns(self) -> list[str]:
        """The slices whose numbers are known to name groups."""
        return [*self.categorical, *(named.column for named in self.task_slices if named.is_categorical)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        groups = [group for group in reversed(type(self).__mro__) if "conflicts" in vars(group)]
        refuse(problem for group in groups for problem in vars(group)["conflicts"](self))
        return self

    def conflicts(self) -> Iterator[str]:
        for column in {*self.categorical, *self.numeric} - {*self.slice_columns}:
            if not self.feature:  # a pattern's columns are known only once the table is open
                yield f"--categorical and --numeric say how to read a slice: pass --slice {column} too."
        for column in {*self.numeric} & {*self.categorical_columns} - {*self.categorical}:
            yield f"Each value of {column!r} is a group of its own, so it cannot be cut into ranges. Drop --numeric."
        if self.date_order and not (self.time or self.feature or self.where or self.label_time):
            yield "--date-order says how to read a date column: pass --time."
        if (self.last_days or self.label_delay) and not self.time:
            yield "last_days and label_delay count days of a date column: pass --time."

    def __reduce__(self) -> tuple[Any, ...]:
        """The model is made at run time, so another process makes its own."""
        return _empty_config, (), self.__getstate__()


def _empty_config() -> Config:
    return config_model().__new__(config_model())


def option_groups() -> list[type[Options]]:
    """Every group of options, in the order of --help: those that most audits need come first."""
    common = (ReportOptions, ColumnOptions, PolicyOptions, SliceOptions)
    return [*common, *_task_groups(), TableOptions, ScheduleOptions, ReadingOptions]


def _task_groups() -> tuple[type[Options], ...]:
    """A group that another extends comes with that one."""
    groups = dict.fromkeys(group for task in tasks().values() for group in task.options)
    return tuple(group for group in groups if not any(group in other.__mro__[1:] for other in groups))


def config_model() -> type[Config]:
    """The model with the shared options and those of every task."""
    return _composed(_task_groups())


@cache
def _composed(groups: tuple[type[Options], ...]) -> type[Config]:
    return create_model("Config", __base__=(*reversed(groups), Config))  # type: ignore[arg-type]


def config_of(options: Mapping[str, Any]) -> Config:
    """The config, or one InputError with everything that is wrong with the options."""
    return validated(config_model(), options)


def configured(options: Mapping[str, Any]) -> Config:
    """The config of these options, over those of the file that `config` names, if any."""
    given = {name: value for name, value in options.items() if value is not None}
    return config_of((read_toml(given["config"]) if "config" in given else {}) | given)


def validated(model: type[Model], options: Mapping[str, Any]) -> Model:
    """The model, or one InputError with everything that is wrong with the options."""
    try:
        return model.model_validate({key: value for key, value in options.items() if value is not None})
    except ValidationError as invalid:
        refuse(_in_words(error, model) for error in invalid.errors())
        raise


def _in_words(error: ErrorDetails, model: type[Settings]) -> str:
    """One of Pydantic's errors, as a sentence that names the option."""
    location, kind = error["loc"], error["type"]
    place = ".".join(part for part in location if isinstance(part, str) and part not in ("float", "str", EVERY_MODEL))
    if kind == "extra_forbidden":
        holder = Waiver if location[0] == "waive" and len(location) > 1 else model
        return f"{place!r} is not an option. {suggestion(str(location[-1]), holder.model_fields)}"
    if kind == "missing":
        return f"{place} is required."
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not place:
        return message
    if wanted := _WANTED.get(kind.partition("_")[0]):
        message = f"should be {wanted}"
    field = model.model_fields.get(place)
    flag = f" ({flag_of(place)})" if "_" in place and field and field.title is not None else ""
    given = "" if "KEY=VALUE" in message else f", not {str(error['input'])[:60]!r}"
    return f"{place}{flag}: {message}{given}."
