"""From a profiled table to a schema: detects the task, has it bind its columns, and decides how to read the others."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from evalreport.core.errors import InputError, refuse
from evalreport.core.messages import Text
from evalreport.core.roles import (
    FEATURE,
    LABEL,
    OUTPUT_KINDS,
    PARTITION,
    PROBA,
    SCORE,
    SLICE,
    TIME,
    Reading,
    Role,
    RoleKind,
)
from evalreport.data.binding import Binding
from evalreport.ingest.columns.inference import no_output
from evalreport.ingest.inputs import TaskInputs
from evalreport.ingest.profiling.profile import Fault
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.ingest.schema import decoders
from evalreport.ingest.schema.decoders import Codes, Decoder, Numbers, Times
from evalreport.ingest.schema.detection import detect, refuse_idle_options, stated_outcomes
from evalreport.ingest.schema.no_label import without_usual_codes


@dataclass(frozen=True)
class Schema:
    """All that the second pass needs to turn a parsed block into rows. It travels to a cluster's workers."""

    task: str
    binding: Binding
    decoders: dict[Role, Decoder]  # by the role in the rows
    column_names: dict[Role, str]  # the user's name for the column behind each of those
    notes: list[Text]  # the guesses that change a figure

    @property
    def dated(self) -> bool:
        """Whether times are seconds since 1970, and do not merely order the rows."""
        times = self.decoders.get(Role(TIME))
        return isinstance(times, Times) and times.dated

    def names(self, role: Role) -> list[str] | None:
        """What a column's codes stand for, or None if it holds no codes."""
        decoder = self.decoders.get(role)
        return decoder.names if isinstance(decoder, Codes) else None


def make_schema(table: ProfiledTable) -> Schema:
    """The schema, or one InputError with every bad cell and every open question that was found."""
    problems: list[str] = []
    inputs, binding, notes = None, None, list[Text]()
    found: dict[Role, Decoder] = {}

    with _collecting(problems):
        _refuse_doubtful_label(table)
        table, notes = without_usual_codes(table, stated_outcomes(table.config))
        inputs = detect(table)
        binding = inputs.bind()
        found |= {role: _bound_decoder(table, binding, role, source) for role, source in binding.sources.items()}
        refuse_idle_options(inputs)
        if not binding.models:
            raise InputError(no_output(table.name, table.columns))
    with _collecting(problems):
        _refuse_idle_partition_values(table)
    for role in _other_roles(table):
        with _collecting(problems):
            found[role] = _decoder(table, binding, role)

    faults = _faults(table, _read_roles(table, inputs, binding), found.values())
    refuse([*table.locator.messages(faults), *problems])
    assert inputs and binding

    # A row is excluded for the first required column that it lacks, in this order.
    order = [role for role in table.roles.columns if role in found and role.kind != PROBA]
    return Schema(
        task=inputs.task.name,
        binding=binding,
        decoders={role: found[role] for role in (*order, *found)},
        column_names={role: table.roles.shown(found[role].source) for role in (*order, *found)},
        notes=[*notes, *binding.notes, *(note for decoder in found.values() for note in decoder.notes)],
    )


@contextmanager
def _collecting(problems: list[str]) -> Iterator[None]:
    """Adds the message of an InputError to the problems, so that the user learns of them all at once."""
    try:
        yield
    except InputError as error:
        problems.append(str(error))


def _refuse_doubtful_label(table: ProfiledTable) -> None:
    names = table.roles.columns
    is_like_pycaret = names[Role(LABEL)] == "Label" and names.get(Role(SCORE)) == "Score"
    if is_like_pycaret and not table.config.label and table.extent(Role(SCORE)).within(0.5, 1):
        raise InputError(
            f"{table.name}: 'Label' beside 'Score' is how PyCaret writes its predictions, so 'Label' may not be the "
            "truth. Name the true outcome with --label."
        )


def _refuse_idle_partition_values(table: ProfiledTable) -> None:
    if not table.config.partition_value or table.roles.has(PARTITION):
        return
    if not any(block.source.partition for block in table.rows.blocks()):
        raise InputError(f"{table.name}: --partition-value needs a partition column. Name it with --partition.")


def _other_roles(table: ProfiledTable) -> list[Role]:
    """The roles that the task does not bind, with the partition first."""
    others = [role for role in table.roles.columns if role.kind not in (LABEL, *OUTPUT_KINDS)]
    return sorted(others, key=lambda role: role.kind != PARTITION)


def _bound_decoder(table: ProfiledTable, binding: Binding, role: Role, source: Role) -> Decoder:
    """The decoder of a column that holds outcomes or a model's output."""
    if role.kind.reading is Reading.OUTCOME and binding.classes:
        empty = binding.empty_codes.get(role, decoders.MISSING_CODE)
        return Codes(source=source, codes=binding.codes, names=binding.classes, empty=empty)
    return decoders.as_numbers(table, source) if source.kind.reading is Reading.OUTCOME else Decoder(source=source)


def _decoder(table: ProfiledTable, binding: Binding | None, role: Role) -> Decoder:
    """The decoder of a column that the task does not bind."""
    if role.kind == PARTITION:
        return decoders.as_partitions(table, role)
    if role.kind == FEATURE:
        return decoders.as_feature(table, role)
    if role.kind == SLICE:
        return decoders.as_slice(table, role)
    if role.kind.reading is Reading.GROUP:
        return decoders.as_groups(table, role)
    if role.kind.reading is Reading.TIME:
        return decoders.as_times(table, role)
    if role.kind.reading is Reading.OUTCOME and binding:
        return _bound_decoder(table, binding, role, role)
    return Decoder(source=role)


def _read_roles(table: ProfiledTable, inputs: TaskInputs | None, binding: Binding | None) -> set[Role]:
    """The columns whose bad cells matter. Without a binding, that is all but the outputs that may go unused."""
    roles = table.roles
    if binding:
        return {*binding.sources.values(), *_other_roles(table)}
    unread: set[RoleKind] = set(OUTPUT_KINDS).difference(inputs.outputs) if inputs else set()
    if not roles.proba_is_certain:
        unread.add(PROBA)
    return {role for role in roles.columns if not (role in roles.inferred and role.kind in unread)}


def _faults(table: ProfiledTable, read: set[Role], found: Iterable[Decoder]) -> Iterator[Fault]:
    """The bad cells of the first pass, and the words that turn out to stand where numbers should."""
    yield from (fault for fault in table.profile.faults if fault.role in read)
    for decoder in found:
        if isinstance(decoder, Numbers):
            for what, words in decoder.problems.items():
                yield from (table.locator.first(decoder.source, word, what) for word in words)
