"""Where two prompts part over tags and choices."""

from collections import Counter

import pandas as pd

from analytics.stability.answers import MISSING, Answers
from analytics.stability.sensitivity import Prompts


def is_catch_all(tag: str) -> bool:
    return tag.casefold().replace(" ", "_").rpartition("_")[2] == "other"


def jaccard_table(prompts: Prompts) -> pd.DataFrame:
    """The mean over cases of the tags in both sets over those in either. Two empty sets agree."""
    rows = []
    for where, one, other in prompts.pairs():
        for answers in _tagged(prompts):
            sets = [
                (answers.tags[a], answers.tags[b])
                for a, b in answers.codes[[one, other]].T
                if MISSING not in (a, b)
            ]
            shares = pd.Series(
                [len(a & b) / len(a | b) if a | b else 1 for a, b in sets], dtype=float
            )
            rows.append(
                where | {"field": answers.field, "n": len(shares), "jaccard": shares.mean()}
            )
    return pd.DataFrame(rows)


def confusion_table(prompts: Prompts) -> pd.DataFrame:
    """The cells of each choice's confusion matrix that are not empty."""
    return pd.DataFrame(
        where
        | {
            "field": answers.field,
            "first": answers.categories[a],
            "second": answers.categories[b],
            "count": count,
        }
        for where, one, other in prompts.pairs()
        for answers in prompts.fields
        if answers.is_choice
        for (a, b), count in sorted(Counter(map(tuple, answers.codes[[one, other]].T)).items())
        if MISSING not in (a, b)
    )


def tag_table(prompts: Prompts) -> pd.DataFrame:
    """Each tag's share of a prompt's cases, and of all the tags that it gave."""
    rows = []
    for answers in _tagged(prompts):
        for where, codes in zip(prompts.grid.to_dict("records"), answers.codes, strict=True):
            given = codes[codes != MISSING]
            counts = Counter(tag for code in given for tag in sorted(answers.tags[code]))
            rows += [
                where
                | {"field": answers.field, "tag": tag, "count": count, "n": len(given)}
                | {"prevalence": count / len(given), "share": count / counts.total()}
                | {"is_catch_all": is_catch_all(tag)}
                for tag, count in counts.most_common()
            ]
    return pd.DataFrame(rows)


def catch_all_table(tags: pd.DataFrame) -> pd.DataFrame:
    marked = tags.assign(catch_all=tags["count"] * tags["is_catch_all"])
    table = marked.groupby(["field", "model", "variant"], sort=False, as_index=False).agg(
        n=("n", "first"), tags=("count", "sum"), catch_all=("catch_all", "sum")
    )
    return table.assign(
        tags_per_case=table["tags"] / table["n"], share=table["catch_all"] / table["tags"]
    )


def _tagged(prompts: Prompts) -> list[Answers]:
    return [answers for answers in prompts.fields if answers.tags]
