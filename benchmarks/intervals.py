"""How often each 95% interval covers the truth at 300 rows: uv run benchmarks/intervals.py [SAMPLES [TASK...]]

Each of 20 populations has its own prevalence, strength and noise. Its true figures are those of 400,000 of its rows.
A sample has 30 or more rows of each class, except in `rare classes` and `rare labels`, which measure the averages
where some have only a few. The truth of an average is that over the classes which it does not leave out.
`rare pairs` measures the differences of two models on rare labels.
"""

import multiprocessing
import sys
from collections import defaultdict
from functools import lru_cache

import numpy as np
import polars as pl
from scipy.special import expit, softmax

import evalreport
from evalreport.tasks.classification.metrics import FAIRNESS_METRICS

ROWS, POPULATIONS = 300, 20
TASKS = ["binary", "multiclass", "graded", "multilabel", "regression", "rare classes", "rare labels", "rare pairs"]
DESIGNS = {"plain": (1, False), "weights": (1, True), "30 entities": (10, False), "100 entities, weights": (3, True)}


def sample(task, population, rows, per_entity, weighted, rng):
    """Rows of one entity share part of their signal and part of their noise."""
    fixed = np.random.default_rng(population)
    entity = np.arange(rows) // per_entity

    def noise(*shape):
        return 0.55 * rng.normal(size=(entity[-1] + 1, *shape))[entity] + 0.835 * rng.normal(size=(rows, *shape))

    signal = noise()
    if task == "binary":
        logit = fixed.uniform(-2.2, 0) + fixed.uniform(0.8, 2) * signal
        columns = {"y_true": rng.random(rows) < expit(logit + 0.8 * noise())}
        columns["a"] = expit(fixed.uniform(0.7, 1.3) * logit + fixed.uniform(-0.6, 0.6))
        columns["b"] = expit(logit + fixed.uniform(0.5, 1.5) * noise())
        options = {
            "score": ["a", "b"],
            "threshold": fixed.uniform(0.25, 0.5),
            "cost_fn": 5,
            "cost_fp": 1,
            "prevalence": 0.05,
        }
    elif task == "multiclass":
        logits = fixed.uniform(1, 2) * noise(4) + fixed.uniform(-0.5, 0.5, 4)
        columns = {"y_true": np.array(list("abcd"))[(logits + 0.5 * noise(4) + rng.gumbel(size=(rows, 4))).argmax(1)]}
        columns |= dict(zip("abcd", softmax(logits * fixed.uniform(0.6, 1.4), axis=1).T, strict=True))
        options = {"proba": {name: name for name in "abcd"}}
    elif task == "rare classes":  # 4 to 12 of them, and the rarest has from 3 to 16 rows
        names = list("abcdefghijkl")[: fixed.integers(4, 13)]
        logits = fixed.uniform(1, 3) * noise(len(names))
        logits += logits.std() * np.linspace(0, -fixed.uniform(1.3, 2), len(names))
        columns = {"y_true": np.array(names)[(logits + rng.gumbel(size=logits.shape)).argmax(1)]}
        columns |= dict(zip(names, softmax(logits, axis=1).T, strict=True))
        options = {"proba": {name: name for name in names}}
    elif task in ("multilabel", "rare labels", "rare pairs"):  # labels that go together; the rarest has 2 to 10 rows
        names = list("abcdefghijkl")[: 4 if task == "multilabel" else fixed.integers(4, 13)]
        centres = (
            np.linspace(-1.4, 0, 4) if task == "multilabel" else np.linspace(-1, -fixed.uniform(4.5, 6), len(names))
        )
        logits = centres + 0.7 * signal[:, None] + fixed.uniform(0.8, 1.8) * noise(len(names))
        truths = rng.random(logits.shape) < expit(logits + 0.5 * noise()[:, None])
        scores = expit(fixed.uniform(0.7, 1.3) * logits + fixed.uniform(-0.5, 0.5))
        columns = {f"label_{name}": truths[:, code] for code, name in enumerate(names)}
        columns |= {f"prob_{name}": scores[:, code] for code, name in enumerate(names)}
        options = {"threshold": 0.3}
        if task == "rare pairs":
            rival = expit(logits + fixed.uniform(0.3, 1.2) * noise(len(names)))
            columns |= {f"rival_{name}": rival[:, code] for code, name in enumerate(names)}
            options["proba"] = {name: [f"prob_{name}", f"rival_{name}"] for name in names}
    elif task == "graded":  # a judge of five grades, who declines the hard rows more often
        steps, slip = np.linspace(-1, 1, 4) + fixed.uniform(-0.1, 0.1, 4), noise()
        answer = np.digitize(signal + fixed.uniform(0.4, 1.2) * slip + fixed.uniform(-0.3, 0.3), steps)
        declines = abs(slip) + noise() > fixed.uniform(1.3, 2.3)
        columns = {"y_true": np.digitize(signal, steps), "y_pred": np.where(declines, -1, answer)}
        options = {"class_order": "0,1,2,3,4", "abstain": True}
    else:
        error = fixed.uniform(3, 10) * noise() * np.exp(fixed.uniform(0, 0.3) * signal)
        columns = {"y_true": 100 + 10 * signal + error, "a": 100 + 10 * signal + fixed.uniform(-2, 2)}
        columns["b"] = columns["a"] + 4 * noise()
        options = {"prediction": ["a", "b"], "cost_over": 1, "cost_under": 3}
    if task == "binary":  # an entity is in one group
        columns["group"] = np.where(rng.random(rows)[entity] < 0.4, "b", "a")
        options |= {"protected": "group=a", "favourable": False}
    if weighted:
        columns["weight"], options["weight"] = np.exp(0.2 * signal + 0.45 * rng.normal(size=rows)), "weight"
    if per_entity > 1 and rows == ROWS:
        columns["entity"], options["entity"] = entity, "entity"
    return pl.DataFrame(columns), options


def with_train_rows(table, options, train):
    """The table as test rows, after another sample as train rows, so that the change in Gini is reported."""
    if "entity" in options:
        train = train.with_columns(pl.col("entity") + ROWS)
    parts = [train.with_columns(partition=pl.lit("train")), table.with_columns(partition=pl.lit("test"))]
    return pl.concat(parts), options


def figures(result):
    """Those with an interval: of all classes, of the class `a`, of the protected group `b`, and between models."""
    own = [m for m in of_test_rows(result) if m.class_ in (None, "a")]
    own = [m for m in own if not m.slice or (m.slice == {"group": "b"} and m.name in FAIRNESS_METRICS)]
    found = {f"{m.name}{' of a class' * bool(m.class_)}": m for m in own}
    found |= {f"difference in {c.name}": c for c in result.comparisons}
    return {name: figure for name, figure in found.items() if figure.low is not None and not name.endswith("cost")}


def of_test_rows(result):
    return [m for m in result.metrics if (m.model, m.partition) == (result.models[0], "test")]


@lru_cache(2)
def population_of(task, population, weighted):
    table, options = sample(task, population, 400_000, 1, weighted, np.random.default_rng([population, 99]))
    return evalreport.audit(table, **options)


def true_average(whole, name, left_out):
    """An average of the population, over the classes that a sample's is."""
    of_class = "recall" if (name, whole.task) == ("balanced_accuracy", "multiclass") else name
    of_class = of_class.removesuffix("_macro").removesuffix("_weighted")
    classes = sorted(set(whole.data.classes).difference(left_out))
    values, shares = ([whole.figure(metric, class_=one).value for one in classes] for metric in (of_class, "support"))
    return np.average(values, weights=shares if name.endswith("_weighted") else None)


def has_enough_rows(task, table):
    if task == "multilabel":
        return min(table.select("^label_.*$").sum().row(0)) >= 30
    return task == "regression" or task.startswith("rare") or table["y_true"].value_counts()["count"].min() >= 30


def hits(job):
    task, design, population, samples = job
    rng = np.random.default_rng([population, list(DESIGNS).index(design)])
    whole = population_of(task, population, DESIGNS[design][1])
    truth = {name: figure.value for name, figure in figures(whole).items()} | {"gini_change": 0}
    covered = defaultdict(list)
    while samples:
        table, options = sample(task, population, ROWS, *DESIGNS[design], rng)
        if not has_enough_rows(task, table):
            continue
        samples -= 1
        if task == "binary":
            table, options = with_train_rows(table, options, sample(task, population, ROWS, *DESIGNS[design], rng)[0])
        for name, figure in figures(evalreport.audit(table, **options)).items():
            if not task.startswith("rare") or name.startswith("difference"):
                covered[task, name, design].append(figure.low <= truth[name] <= figure.high)
            elif task != "rare pairs" and name.endswith(("_macro", "_weighted", "balanced_accuracy")):
                true_value = true_average(whole, name, figure.left_out)
                covered[task, name, design].append(figure.low <= true_value <= figure.high)
    return covered


if __name__ == "__main__":
    samples = int(sys.argv[1]) if sys.argv[1:] else 2_000
    tasks = sys.argv[2:] or TASKS
    jobs = [
        (task, design, p, samples // POPULATIONS) for task in tasks for p in range(POPULATIONS) for design in DESIGNS
    ]
    covered = defaultdict(list)
    with multiprocessing.get_context("spawn").Pool() as pool:
        for found in pool.imap(hits, jobs, len(DESIGNS)):
            for key, values in found.items():
                covered[key] += values
    print(f"| Task | Figure | {' | '.join(DESIGNS)} |\n| --- | --- |{' --: |' * len(DESIGNS)}")
    for task, name in dict.fromkeys(key[:2] for key in covered):
        rates = [round(100 * np.mean(covered[task, name, design]), 1) for design in DESIGNS]
        print(f"| {task} | {name} | {' | '.join(f'{rate}' if 93 <= rate <= 97 else f'**{rate}**' for rate in rates)} |")
