"""The options of an audit as flags, which --help lists by topic."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from evalreport.core.options import Options


class TopicOption(click.Option):
    """An option that --help lists under a topic."""

    def __init__(self, *arguments: Any, topic: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.topic = topic


class CommandWithTopics(click.Command):
    """A command that takes the options of an audit. Its --help has a section for each topic, if it `lists_topics`."""

    def __init__(self, *arguments: Any, lists_topics: bool = True, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.lists_topics = lists_topics

    @cached_property
    def _flags(self) -> list[click.Parameter]:
        from evalreport.core.config import option_groups

        own = {parameter.name for parameter in self.params}
        return [flag for group in option_groups() for flag in flags_of(group) if flag.name not in own]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self._flags, *super().get_params(ctx)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if not isinstance(parameter, click.Option) or not (record := parameter.get_help_record(ctx)):
                continue
            if not isinstance(parameter, TopicOption):
                sections["Options"].append(record)
            elif self.lists_topics:
                sections.setdefault(parameter.topic, []).append(record)
        for topic, records in sections.items():
            with formatter.section(topic):
                formatter.write_dl(records, col_max=26)


def flags_of(group: "type[Options]") -> list[click.Option]:
    """One option for each of the group's fields that has a placeholder. A boolean's placeholder is ""."""
    from evalreport.core.options import default_of, is_repeatable
    from evalreport.core.roles import flag_of
    from evalreport.core.task import tasks

    options: list[click.Option] = []
    for name, field in group.model_fields.items():
        if field.title is None:
            continue
        flags = ["-o", flag_of(name)] if name == "output" else [flag_of(name)]
        settings: dict[str, Any] = {"metavar": field.title, "help": field.description}
        if name == "task":
            settings["help"] += f" One of {', '.join(tasks())}."
        elif field.annotation is bool:  # left out, it is None, so that a config file's value stands
            settings = {"is_flag": True, "default": None, "help": field.description}
        elif is_repeatable(field):
            settings |= {"multiple": True, "help": f"{field.description} Repeatable."}
        elif default := default_of(field):
            settings["help"] += f" Default: {default}."
        options.append(TopicOption(flags, topic=group.topic, **settings))
    return options


def typed(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed. Click gives the others as None, or as an empty tuple."""
    return {name: value for name, value in options.items() if value not in (None, ())}
