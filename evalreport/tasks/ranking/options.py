"""The options of a ranking's audit."""

from collections.abc import Iterator

from evalreport.core.options import Name, Options, option

USUAL_K = 10


class RankingOptions(Options):
    topic = "Rankings"

    group: Name | None = option("COL", "The query or user that each list is for. --label is the relevance.")
    item: Name | None = option("COL", "What is ranked, such as a document or a product.")

    def conflicts(self) -> Iterator[str]:
        if self.group and self.group == self.item:
            yield "--group and --item name the same column. The group is the query or user, and the item is ranked."
