"""How a task's outputs are read in the search for traces of misuse."""

from dataclasses import dataclass

from evalreport.data.rows import Array, Rows


@dataclass(frozen=True)
class Expectation:
    """A quantity of each row, such as whether it is of one class, and the mean that the model gives it."""

    observed: Array
    expected: Array


@dataclass(frozen=True)
class OutputReader:
    """Reads one model's outputs from rows. It travels to workers, so it holds no evaluator."""

    column: str  # of numbers that are equal where the model's inputs are, and seldom elsewhere

    @property
    def label_column(self) -> str:
        """The column of the outcomes that `column` is about."""
        return "label"

    @property
    def states_means(self) -> bool:
        """Whether the outputs are means of the labels, as probabilities are. The methods below need that."""
        return True

    def errors(self, rows: Rows) -> Array:
        """How wrong each row's output is."""
        raise NotImplementedError

    def expectations(self, rows: Rows) -> list[Expectation]:
        """The quantities whose residuals a fitted intercept makes sum to zero. None follows from the others."""
        raise NotImplementedError

    def slope_scores(self, rows: Rows) -> Array | None:
        """Each row's derivative of the log-likelihood by a factor on the logits. None where there are no logits."""
        return None
