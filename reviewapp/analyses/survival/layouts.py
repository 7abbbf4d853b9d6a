from reviewapp.analyses.hazard_ratios import RATIO
from reviewapp.analyses.layout import estimate

ENDPOINT = ("Endpoint", "{endpoint}")
EVENTS = ("Events", "{events:,.0f} of {n:,.0f}")
SUMMARY = [
    ENDPOINT,
    ("Events", "{events:,.0f} of {n:,.0f}|{events_per_variable:.1f} for each term"),
    ("Likelihood ratio", "{lrt_p:p}|χ² {lrt_chi2:.2f}, {lrt_df:.0f} df"),
    ("Holm's p", "{lrt_p_holm:p}"),
    ("C, baseline", estimate("c_base_corrected", ".3f")),
    ("C, enhanced", estimate("c_full_corrected", ".3f")),
    ("ΔC", estimate("delta_c", "+.3f")),
    ("IBS, baseline", "{ibs_base_corrected:.4f}"),
    ("IBS, enhanced", "{ibs_full_corrected:.4f}"),
    ("ΔIBS", estimate("delta_ibs", "+.4f")),
]
SIGNIFICANT = ("Resamples with p < 0.05", "{share_significant:.1%}|median χ² {median_chi2:.2f}")
FLOW = [
    ENDPOINT,
    ("Step", "{step}|{detail}"),
    ("Left out", "{left_out:,}"),
    ("Remaining", "{remaining:,}"),
]
RATIOS = [ENDPOINT, ("Variable", "{contrast}"), EVENTS, RATIO, ("p", "{p_value:p}")]
PROPORTIONAL = [
    ENDPOINT,
    ("Variable", "{variable}"),
    ("χ²", "{chi2:.2f}"),
    ("df", "{df:d}"),
    ("p", "{p_value:p}"),
]
REFITS = [
    ENDPOINT,
    ("Values", "{values}|{note}"),
    EVENTS,
    ("Apparent C", "{c_full:.3f}"),
    ("Likelihood-ratio p", "{lrt_p:p}"),
]
