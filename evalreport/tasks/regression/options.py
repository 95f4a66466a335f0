"""The options of a regression's audit."""

from evalreport.core.options import Amount, Options, option

COSTS = ("cost_over", "cost_under")


class RegressionOptions(Options):
    topic = "Regressions and forecasts"

    cost_over: Amount | None = option("AMOUNT", "The cost of each unit predicted too high.")
    cost_under: Amount | None = option("AMOUNT", "The cost of each unit predicted too low.")

    @property
    def has_error_costs(self) -> bool:
        return self.cost_over is not None or self.cost_under is not None
