"""Each table's title and layout, by its name."""

from analytics.stability.verdicts import Verdict
from reviewapp.analyses.layout import Layout, estimate

READINGS = {
    Verdict.WORDING: (
        "Sensitive to wording",
        "Sharpen its definition, and review where the variants differ.",
    ),
    Verdict.MODEL: ("Sensitive to the model", "Choose the model by a benchmark, and keep to it."),
    Verdict.TEMPERATURE: (
        "Sensitive to temperature",
        "Extract at temperature 0, or take a majority of several votes.",
    ),
    Verdict.RARE: ("Too rare to say", "Try more cases, or ones likelier to have it."),
    Verdict.STABLE: ("Stable", "Ready for a panel to check."),
    Verdict.UNTESTED: ("Not judged", "Nothing could be compared. Only a panel can check it."),
}
FREE_TEXT = "Free text seldom comes out twice alike. Only a panel can check it."
MISSING_ANSWERS = "Too many of its answers failed or were not read. Retry or finish those cases."

_FIELD = ("Field", "{label}")
_PAIR = [("Across", "{across}s|under {within}"), ("Between", "{one} and {other}")]
_DIFFERENCE = ("Difference in kappa", estimate("difference", "+.3f"))
_OF = ("Kappa across", "{experiment}")

TABLES: dict[str, tuple[str, Layout]] = {
    "stability": (
        "Stability of each field",
        [
            _FIELD,
            ("Verdict", "{reading}"),
            ("Positive votes", "{positive_votes:,}"),
            ("Across wordings", "{kappa_wording:.2f}"),
            ("Across models", "{kappa_model:.2f}"),
            ("Across temperatures and repeats", "{kappa_temperature:.2f}"),
        ],
    ),
    "reproducibility": ("Kappa across repeats", ()),
    "robustness": ("Kappa across paraphrases", ()),
    "self-consistency": ("Single runs and majorities", ()),
    "effects": (
        "Paired bootstrap over cases",
        [
            _OF,
            ("From", "{one}|{factor}"),
            ("To", "{other}"),
            ("Cells", "{cells:,}"),
            _DIFFERENCE,
            ("p", "{p_value:p}"),
            ("Holm's p", "{p_holm:p}"),
        ],
    ),
    "anova": (
        "Analysis of variance",
        [
            _OF,
            ("Effect", "{effect}"),
            ("df", "{df:d}, {df_residual:d}"),
            ("F", "{f:,.2f}"),
            ("p", "{p_value:p}"),
        ],
    ),
    "tukey": (
        "Tukey's test between models",
        [_OF, ("From", "{one}"), ("To", "{other}"), _DIFFERENCE, ("p", "{p_value:p}")],
    ),
    "pairs": ("Cohen's kappa for each field and pair", ()),
    "medians": (
        "Pooled medians, and kinds of disagreement",
        [
            ("Across", "{across}s|under {within}"),
            ("Fields", "{fields:,}|cells: {cells:,}"),
            ("Median kappa", "{kappa:.2f}"),
            ("Collapsed to two", "{kappa_collapsed:.2f}"),
            ("Negative or silent", "{soft_negative:,}"),
            ("Positive or silent", "{soft_positive:,}"),
            ("Opposite values", "{hard:,}"),
        ],
    ),
    "model-differences": (
        "How much more the variants agree under another model",
        [("Field", "{label}|{schema}"), ("From", "{one}"), ("To", "{other}"), _DIFFERENCE],
    ),
    "sample-size": ("Median kappa by number of cases", ()),
    "jaccard": (
        "Agreement on sets of tags",
        [_FIELD, *_PAIR, ("Cases", "{n:,}"), ("Jaccard", "{jaccard:.1%}")],
    ),
    "catch-all": (
        "Tags and catch-alls",
        [
            _FIELD,
            ("Prompt", "{variant}|{model}"),
            ("Tags a case", "{tags_per_case:.2f}"),
            ("Catch-all share", "{share:.1%}|{catch_all:,} of {tags:,}"),
        ],
    ),
    "tags": ("Prevalence of each tag", ()),
    "confusion": ("Confusion between pairs", ()),
}
