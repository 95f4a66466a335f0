"""The options of a multilabel audit."""

from typing import Annotated

from pydantic import BeforeValidator

from evalreport.core.options import ClassColumns, Name, Options, as_pairs, option


class MultilabelOptions(Options):
    topic = "Multilabel classifiers"

    tag: Annotated[dict[str, Name], BeforeValidator(as_pairs)] = option(
        "LABEL=COL", "The column that says whether a row truly has a label; one per label.", {}
    )
    tag_prediction: ClassColumns = option(
        "LABEL=COL", "The column that says whether it was predicted; one per label and model.", {}
    )
