"""The wordings are invented and their scores model-labelled."""

import pytest

from extraction.rules.apply import apply_rules
from extraction.rules.charlson.scoring import unknown_terms
from extraction.schema import built_in_source, parse_schema
from extraction.values import NOT_INFERRED, Basis, Span
from tests.extraction.rules.cases import FAILED, SCHEMA, Ruled, value

SCORE = "charlson_score"

REASONING = {
    0: [
        "2 (HTN: 1, hypothyroidism: 1)",
        "1 [1 point for peripheral vascular disease (deep vein thrombosis)]",
        "1 [Chronic pulmonary disease: obstructive sleep apnea = 1]",
        "1 [GERD (peptic ulcer disease, 1 point)]",
        "1 [gout, which is considered a connective tissue disease]",
        "1 [atrial fibrillation -> congestive heart failure = 1]",
        "1 [1 point for myocardial infarction (coronary artery disease)]",
        "1 [1 point for prediabetes]",
        "1 [1 point for diabetes insipidus]",
        "6 [6 points for HIV, well controlled]",
        "6 [hearing aids: 6]",
        "2 [2 points for age 65]",
        "2 [Age 67 (2 points)]",
        "2 [2 points for prostate cancer treated 12 years ago]",
        "2 [remote history of breast cancer, 2 points]",
        "2 [colon cancer, resected more than five years ago]",
        "2 [2 points for squamous cell carcinoma of the skin]",
        "2 [2 points for solid tumor (oropharyngeal SCC)]",
        "2 [2 points for head and neck cancer]",
        "6 [6 points for laryngeal cancer metastatic to the lung]",
        "6 [6 points for metastatic squamous cell carcinoma in the neck]",
        "2 [2 points for the current malignancy]",
        "2 [2 points for melanoma in situ]",
        "1 [1 point for family history of diabetes]",
        "2 [mother had a stroke, father had an MI]",
        "1 [hypertension; denies diabetes, COPD, stroke]",
        "1 [1 point for anxiety. No MI, CHF, or stroke.]",
        "1 [HTN 1; diabetes: no; stroke was ruled out]",
        "0 [no history of diabetes or heart failure]",
        "2 [2 points for CKD stage 2]",
        "2 [2 points for transient renal failure]",
        "2 [2 points for acute renal insufficiency]",
        "2 [acute kidney failure (2)]",
        "2 [renal failure, resolved]",
        "2 [2 points for renal insufficiency (resolved)]",
        "2 [2 points for kidney stones (renal disease)]",
        "1 [1 point for fatty liver disease]",
        "0 [Diabetes, COPD and heart failure are not mentioned]",
        "0 [no conditions such as diabetes, heart failure, and COPD]",
        "1 [1 point for hypertension (no diabetes, CHF or stroke)]",
        "1 [1 point for hypertension, which can lead to stroke]",
        "1 [1 point for peripheral vascular disease due to DVT]",
        "1 [1 point for mild liver disease, based on alcohol use]",
        "2 [2 points for squamous cell carcinoma]",
        "6 [tonsil cancer with lung metastases]",
    ],
    1: [
        "3 (HTN +1, asthma +1, gout +1)",
        "2 points (hypertension, COPD)",
        "**2** - 1 point each for hypertension and emphysema",
        "2 {1 pt HTN; 1 pt T2DM}",
        "2\n- Hypertension: 1 point\n- Prior TIA: 1 point\nTotal: 2",
        "2 [1 point for COPD, 1 point for asthma]",
        "2 [2 points for diabetes without end-organ damage]",
        "2 [non-insulin-dependent diabetes, no complications (2)]",
        "2 [type 2 diabetes (counted as diabetes with end-organ damage)]",
        "3 [3 points for severe liver disease (hepatitis C)]",
        "0 [COPD (0 points)]",
        "1 [MI: 0, CHF: 0, COPD: 1, dementia: 0]",
        "1 [no comorbidities other than diabetes]",
        "2 [no diabetes, 1 point for COPD, 1 point for HTN]",
        "2 [CAD s/p MI (1), HTN (1)]",
        "1 [1 point for chronic pulmonary disease (COPD)]",
        "1 [1 point for CHF (due to hypertension)]",
        "1 [1 point for peripheral vascular disease]",
        "3 [1 point pour DB2, 1 point pour HTA, 1 point pour DLP]",
        "The patient has diabetes (1 point) and hypertension (1 point), for a total of 2.",
        "1 (as stated in the note)",
        "1 [1 point for TIA; diabetes was excluded]",
        "1 [diabetes, possibly type 2]",
        "1 [not well controlled diabetes]",
        "1 [asthma (1 point), stroke and dementia are not mentioned]",
        "1 [no diabetes and has COPD]",
        "1 [no stroke, only asthma]",
        "1 [1 point for lupus; family history of cancer, stroke]",
        "1 [documented by the anaesthetist]",
    ],
    2: [
        "0 [acute on chronic renal failure]",
        "0 [acute kidney injury, resolved; chronic kidney disease]",
        "3 [Hypertension (1) + COPD (1) + Diabetes (1) = 3]",
        "1 [1 point for diabetes with peripheral neuropathy]",
        "1 [diabetes mellitus, complicated by nephropathy]",
        "1 [1 point for ESRD on dialysis]",
        "1 [1 point for melanoma of the skin]",
        "6 [6 points for non-metastatic prostate cancer]",
        "2 [2 points for lung cancer without metastases]",
        "2 [2 points for current prostate cancer]",
        "2 [2 points for previous laryngeal cancer treated 3 years ago]",
        "2 [breast cancer 10 years ago, recurred last year]",
        "2 [bladder cancer five years ago]",
        "2 [Hodgkin lymphoma 20 years ago]",
        "4 [2 points for triple negative breast cancer and 2 points for BCC]",
        "4 [colon cancer 10 years ago and kidney cancer last year]",
        "2 [2 points for diabetes with end-organ damage (retinopathy)]",
        "2 [diabetes, no complications, COPD and gout]",
        "2 [2 points for squamous cell carcinoma of the lung]",
        "3 [AVC 1, MVAS 1, RGO 1]",
        "2",
    ],
    3: ["1 [alcoholic cirrhosis with ascites]", "2 [stroke with residual hemiplegia]"],
    4: ["2 [diabetes with retinopathy and CKD stage 4]"],
    6: ["2 [prostate cancer with bone metastases]", "1 [HIV/AIDS]", "2 [metastatic melanoma]"],
}

LISTS = {
    0: [
        "none",
        "No significant past medical history",
        "hypertension; s/p laparoscopic cholecystectomy; right knee replacement",
        "pulmonary embolism (on apixaban); benign brain tumor; mild renal insufficiency",
        "no diabetes, stroke or asthma",
        "prostate cancer, in remission for 8 years",
        "hepatitis C negative",
        "She denies asthma, kidney disease, stroke",
    ],
    1: ["HTA; DLP; MPOC sévère; RGO", "gout; no stroke; type 2 diabetes, on metformin"],
    2: ["diabetes with hypertension and retinopathy", "IRC stade 4", "COPD and CHF"],
}


def by_score(table):
    return [(written, str(score)) for score, wordings in table.items() for written in wordings]


@pytest.mark.parametrize(("written", "score"), by_score(REASONING))
def test_another_tools_reasoning_is_scored_from_its_conditions(written, score):
    case = Ruled(imported=True, charlson_score=written)
    assert case[SCORE] == score
    assert not unknown_terms(SCHEMA, case.values, imported=True)


@pytest.mark.parametrize(("conditions", "score"), by_score(LISTS))
def test_our_list_is_scored_without_needless_flags(conditions, score):
    case = Ruled(charlson_score="", prior_conditions=conditions)
    assert (case[SCORE], case.flags) == (score, {})


@pytest.mark.parametrize(
    "conditions",
    [
        "peripheral vascular disease (DVT)",
        "gout; history of PVD (left leg DVT in 2015, on warfarin)",
        "PVD: varicose veins",
        "PVD - venous stasis",
        "peripheral vascular disease due to deep vein thrombosis",
        "peripheral vascular disease, secondary to DVT",
        "DVT (peripheral vascular disease)",
        "lung disease (sleep apnea)",
        "connective tissue disease (osteoarthritis)",
        "kidney disease (kidney stones)",
        "cerebrovascular disease (carotid stenosis)",
    ],
)
def test_a_listed_heading_that_stands_for_a_look_alike_is_flagged_and_not_scored(conditions):
    case = Ruled(charlson_score="", prior_conditions=conditions)
    assert case[SCORE] == "0"
    assert "was not scored" in case.flagged(SCORE)


@pytest.mark.parametrize(
    "conditions",
    [
        "peripheral vascular disease; DVT",
        "peripheral vascular disease and DVT",
        "peripheral vascular disease with DVT",
        "gout; PVD, complicated by DVT",
        "PVD (no DVT)",
        "PVD (possible DVT)",
        "PVD (DVT, claudication)",
        "PVD (arterial thrombosis)",
        "PVD (DVT); aortic aneurysm",
        "peripheral arterial disease (DVT)",
        "heart failure (hypertensive)",
        "myocardial infarction (CAD)",
        "liver disease (alcohol)",
    ],
)
def test_a_listed_diagnosis_scores_beside_a_look_alike(conditions):
    assert Ruled(charlson_score="", prior_conditions=conditions)[SCORE] == "1"


def test_a_correction_shows_its_arithmetic_and_carries_the_evidence():
    spans = (Span(0, 5, 40),)
    conditions = value("prior_conditions", "hypertension; COPD; diabetes", evidence=spans)
    correction = Ruled(charlson_score="3", prior_conditions=conditions).corrections[SCORE]
    assert correction.reason == "COPD 1 + diabetes 1 = 2. Hypertension is not in the 1987 index."
    assert (correction.value.basis, correction.value.evidence) == (Basis.COMPUTED, spans)


def test_a_right_score_is_not_corrected():
    assert not Ruled(charlson_score="1 (asthma)", prior_conditions="asthma").corrections


@pytest.mark.parametrize(
    ("conditions", "score", "doubt"),
    [
        ("colon cancer (2004)", "2", "over five years"),
        ("possible COPD", "0", "not confirmed"),
        ("tonsil cancer", "0", "under study"),
        ("solid tumour", "2", "under study"),
    ],
)
def test_what_the_words_do_not_settle_is_flagged(conditions, score, doubt):
    case = Ruled(charlson_score="", prior_conditions=conditions)
    assert case[SCORE] == score
    assert doubt in case.flagged(SCORE)


@pytest.mark.parametrize(("site", "score"), [("thyroid", "0"), ("larynx", "2")])
def test_the_primary_site_tells_which_cancer_is_under_study(site, score):
    case = Ruled(charlson_score="", prior_conditions="thyroid cancer", anatomic_site=site)
    assert (case[SCORE], case.flags) == (score, {})


def test_an_unknown_term_is_flagged_until_a_site_adds_it():
    case = Ruled(charlson_score="", prior_conditions="asthma and Fabry disease; gout")
    assert [flag.source for flag in case.flags[SCORE]] == ["charlson"]
    assert unknown_terms(SCHEMA, case.values) == ("Fabry disease",)

    extended = parse_schema(built_in_source().replace('"CKD",', '"CKD", "fabry disease",'))
    outcome = apply_rules(extended, case.values)
    assert (outcome.corrections[SCORE].value.text, outcome.flags) == ("3", {})


def test_an_unknown_term_in_reasoning_is_named_without_its_points_or_category():
    case = Ruled(imported=True, charlson_score="2 [2 points for Fabry disease (as renal disease)]")
    assert case[SCORE] == "0"
    assert unknown_terms(SCHEMA, case.values, imported=True) == ("Fabry disease",)


def test_our_zero_needs_a_history():
    cited = (Span(0, 0, 9),)
    assert Ruled(charlson_score="0", prior_conditions="")[SCORE] == NOT_INFERRED
    silent = value(SCORE, "0 (no comorbidities mentioned)", evidence=cited)
    assert Ruled(charlson_score=silent, prior_conditions="")[SCORE] == NOT_INFERRED
    clear = value(SCORE, "0 (otherwise healthy)", evidence=cited)
    assert Ruled(charlson_score=clear, prior_conditions="")[SCORE] == "0"
    assert Ruled(charlson_score="0", prior_conditions="", imported=True)[SCORE] == "0"


@pytest.mark.parametrize("written", ["0", "1 (hypertension)", ""])
def test_a_failed_list_never_gives_zero_or_not_inferred(written):
    assert not Ruled(charlson_score=written, prior_conditions=FAILED).corrections


def test_a_list_and_reasoning_that_differ_are_flagged():
    ours = Ruled(charlson_score="2 (asthma, stroke)", prior_conditions="asthma")
    assert ours[SCORE] == "1"
    assert "stroke" in ours.flagged(SCORE)
    theirs = Ruled(imported=True, charlson_score="2", prior_conditions="asthma")
    assert theirs[SCORE] == "2"
    assert "Asthma 1 = 1" in theirs.flagged(SCORE)
