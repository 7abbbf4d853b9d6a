"""One invented sentence for each kind of wording. An empty answer is Not inferred."""

import pytest

from extraction.patterns.reader import read_case
from extraction.rules.apply import apply_rules
from extraction.values import Report, State
from tests.extraction.patterns.reading import quoted, read


def check(key, text, expected):
    value = read(key, text, "consultation")
    assert value.text == expected, quoted(value, text)


@pytest.mark.parametrize(
    ("text", "smoking", "alcohol"),
    [
        ("He denies tobacco, alcohol or drug use.", "never", "none"),
        ("No history of smoking or alcohol use.", "never", "none"),
        ("She neither smokes nor drinks.", "never", "none"),
        ("Lifelong non-smoker and teetotaller.", "never", "none"),
        ("Never smoked, drinks socially.", "never", "current"),
        ("She doesn’t smoke and drinks wine at weekends.", "never", "current"),
        ("No tobacco, alcohol occasionally.", "never", "current"),
        ("Tobacco: never\nAlcohol: 2 beers a day", "never", "current"),
        ("Smoking status: Former smoker. Alcohol use: No", "former", "none"),
        ("Smoking: current, 10 a day. EtOH: denies.", "current", "none"),
        ("Tobacco: 1 ppd. Alcohol: quit 2015.", "current", "former"),
        ("Social history: negative for tobacco and alcohol.", "never", "none"),
        ("Ex-smoker. Stopped drinking in 2010.", "former", "former"),
        ("He quit smoking and drinking ten years ago.", "former", "former"),
        ("He smokes daily and quit drinking last year.", "current", "former"),
        ("He drinks daily and quit smoking last year.", "former", "current"),
        ("He quit smoking in 2001 and drinks two beers a night.", "former", "current"),
        ("He smoked heavily. He quit in 1998. He does not drink.", "former", "none"),
        ("He does not smoke, having quit in 2004.", "former", ""),
        (
            "She has not smoked since 2012 and has not had a drink in five years.",
            "former",
            "former",
        ),
        ("He no longer smokes. He no longer drinks.", "former", "former"),
        ("He quit smoking in 2010 but restarted last year.", "current", ""),
        ("He smokes and has tried to quit several times.", "current", ""),
        ("He smokes a pack a day and was advised to quit.", "current", ""),
        ("Former heavy smoker who still smokes occasionally.", "current", ""),
        ("Current every day smoker. Heavy alcohol use.", "current", "current"),
        ("He is a heavy smoker and drinker.", "current", "current"),
        ("He has smoked since the age of 15.", "current", ""),
        ("Remote tobacco use. History of alcohol abuse, sober for 8 years.", "former", "former"),
        ("He is not a smoker but was a heavy drinker.", "never", "former"),
        ("Not currently smoking; smoked for 20 years.", "former", ""),
        ("He has never used tobacco products. He rarely drinks.", "never", "current"),
        ("He has a 40 pack-year smoking history.", "", ""),
        ("He does not currently smoke. He has a 10 pack-year history.", "former", ""),
        ("Heavy tobacco and alcohol use, but quit both in 2011.", "former", "former"),
        ("He was a smoker. Alcohol 20 units a week.", "former", "current"),
        ("Packs a day / Duration / When quit", "", ""),
        ("His wife smokes. His father drank heavily.", "", ""),
        ("He lives with his wife and smokes cigars.", "current", ""),
        ("He smokes marijuana and chews tobacco.", "", ""),
        ("She has trouble eating and drinking, and drinks only water.", "", ""),
        ("FAMILY HISTORY: Both were smokers.", "", ""),
    ],
)
def test_habits(text, smoking, alcohol):
    check("smoking_history", text, smoking)
    check("alcohol_consumption", text, alcohol)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A 35-pack-year history.", "35"),
        ("About forty-five pack years.", "45"),
        ("Pack-years: 12.5", "12.5"),
        ("Ex-smoker (30py).", "30"),
        ("Smoker, 50+ pack-years.", "50"),
        ("One pack a day for 20 years, making 20 pack years.", "20"),
    ],
)
def test_pack_years_stated_outright(text, expected):
    check("pack_years", text, expected)


@pytest.mark.parametrize(
    ("text", "detail"),
    [
        ("Smoker, >40 pack-years.", ">40"),
        ("Smoker, >40py.", ">40"),
        ("Pack-years: <40.", "<40"),
        ("He has more than 40 pack years.", "more than 40"),
        ("A 40-plus pack-year history.", "40+"),
        ("Smoked for 20 years -> 40 pack-years.", ""),
    ],
)
def test_pack_years_keep_their_bound(text, detail):
    value = read("pack_years", text, "consultation")
    assert (value.text, value.detail) == ("40", detail)


@pytest.mark.parametrize(
    ("text", "wording"),
    [
        ("He smoked one pack a day for 30 years.", "smoked one pack a day for 30 years"),
        ("Half a pack per day for 10 years.", "Half a pack per day for 10 years"),
        ("She smokes 2 ppd and drinks wine for 5 years.", "smokes 2 ppd"),
        (
            "He smokes 10 cigarettes daily. He has smoked for 40 years.",
            "smokes 10 cigarettes daily. smoked for 40 years",
        ),
    ],
)
def test_a_rate_or_duration_is_quoted_for_the_rules(text, wording):
    value = read("pack_years", text, "consultation")
    assert (value.state, value.written, value.detail) == (State.NOT_INFERRED, wording, wording)
    assert ". ".join(quoted(value, text)) == wording


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("ecog_status", "ECOG PS 1.", "1"),
        ("ecog_status", "Performance status (ECOG): 2", "2"),
        ("ecog_status", "WHO performance status of zero.", "0"),
        ("ecog_status", "ECOG 0-1.", "1"),
        ("ecog_status", "Karnofsky performance status 80%.", ""),
        ("ecog_status", "Her performance status is good.", ""),
        ("karnofsky_status", "Karnofsky performance status is 80%.", "80"),
        ("karnofsky_status", "KPS: 100, ECOG 0", "100"),
        ("karnofsky_status", "Performance status 70%.", "70"),
        ("karnofsky_status", "Performance status 1.", ""),
        ("charlson_score", "Charlson comorbidity index: 3.", "3"),
        ("charlson_score", "Past medical history: diabetes.", ""),
        ("clinical_tnm", "Staged cT2 cN2b cM0.", "T2N2bM0"),
        ("clinical_tnm", "A T3, N1 tumour.", "T3N1"),
        ("clinical_tnm", "Resected, pT3 N1.", ""),
        ("clinical_tnm", "T2-weighted images show a fracture at T4.", ""),
        ("pathological_tnm", "Resected, pT3 N1.", "T3N1"),
        ("pathological_tnm", "A T3 N1 tumour.", ""),
        ("pet_suv", "The tonsil mass has an SUVmax of 9.4 and a level II node SUV 12.1.", "9.4"),
        ("pet_suv", "Uptake in a neck node (SUV 6).", ""),
        ("lymph_node_status", "There is an enlarged left level II node.", "suspected"),
        ("lymph_node_status", "An enlarged node; staged T2 N1.", "present"),
        ("lymph_node_status", "No cervical lymphadenopathy.", "absent"),
        ("positive_lymph_nodes", "CT shows two enlarged lymph nodes.", ""),
        ("positive_lymph_nodes", "PET shows uptake in 2 of 3 enlarged nodes.", ""),
        ("anatomic_site", "Neck metastasis from an unknown primary.", "unknown_primary"),
        ("anatomic_site", "No oropharyngeal lesions.", ""),
        ("sex", "She was seen with her son.", "female"),
    ],
)
def test_other_fields(key, text, expected):
    check(key, text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PMH: COPD, gout and asthma.\nMedications: none", "COPD; gout; asthma"),
        (
            "PAST MEDICAL HISTORY:1. Gout.2. Stroke in 2011.3. CKD.ALLERGIES: None.",
            "Gout; Stroke in 2011; CKD",
        ),
        (
            "Past Medical History\n- Gout\n- Heart failure\nSocial History\nRetired",
            "Gout; Heart failure",
        ),
        ("PMH: gout.OTHER REMARKS: likes golf.", "gout"),
        (
            "Comorbidities: diabetes, with neuropathy; colon cancer, 2019",
            "diabetes, with neuropathy; colon cancer, 2019",
        ),
        ("PMH: diabetes without complications, COPD", "diabetes without complications; COPD"),
        (
            "PMH: diabetes with retinopathy and nephropathy",
            "diabetes with retinopathy and nephropathy",
        ),
        ("PMH: Prostate cancer. Treated in 2009. Gout.", "Prostate cancer. Treated in 2009; Gout"),
        ("PMH: CAD (MI 2004, stented), gout", "CAD (MI 2004, stented); gout"),
        ("PMH: Gout. Denies diabetes, stroke or COPD.", "Gout"),
        ("PMH:\nNo diabetes\nGout", "Gout"),
        ("PMH: No diabetes, but has asthma.", "asthma"),
        ("PMH: None other than gout.", "gout"),
        ("PMH: Gout. His mother had a stroke. Appendectomy. Smoker.", "Gout"),
        ("PMH: gout\nFamily history: diabetes, stroke", "gout"),
        ("A man with a history of gout and COPD who presents with hoarseness.", "gout; COPD"),
        ("A man with type 2 diabetes and cirrhosis.", "type 2 diabetes; cirrhosis"),
        ("A two-month history of hoarseness. Family history of diabetes.", ""),
        ("We discussed the risk of heart failure. She wears hearing aids.", ""),
        (
            "Chief complaint: tongue cancer.\nPMH: tongue cancer, breast cancer in 2021",
            "breast cancer in 2021",
        ),
        ("History of prostate cancer. Biopsy shows carcinoma of the larynx.", "prostate cancer"),
        ("Past medical history: unremarkable.", "none"),
        ("He has no significant past medical history.", "none"),
        ("PMH: denies heart disease or diabetes.", "none"),
    ],
)
def test_prior_conditions(text, expected):
    check("prior_conditions", text, expected)


@pytest.mark.parametrize(
    ("history", "conditions", "stage"),
    [
        (
            "hypertension, gout. p16 positive. Clinical stage T2N1M0.",
            "hypertension; gout",
            "T2N1M0",
        ),
        ("Gout. COPD. Biopsy showed carcinoma. Staged as T2N1M0.", "Gout; COPD", "T2N1M0"),
        ("none. Tonsil carcinoma, p16 positive, cT2N1M0.", "none", "T2N1M0"),
        ("gout. Stage 3 chronic kidney disease.", "gout; Stage 3 chronic kidney disease", ""),
        ("breast cancer, 2010. Stage T1N0. Gout.", "breast cancer, 2010; Stage T1N0; Gout", ""),
    ],
)
def test_a_history_in_running_text_ends_at_the_present_tumour(history, conditions, stage):
    note = f"A man of 61. Past medical history: {history}"
    assert read("prior_conditions", note, "consultation").text == conditions
    assert read("clinical_tnm", note, "consultation").text == stage


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("Past medical history: gout, peripheral vascular disease (DVT).", "0"),
        ("He has peripheral vascular disease (left leg DVT in 2015).", "0"),
        ("He has peripheral vascular disease due to deep vein thrombosis.", "0"),
        ("Past medical history: peripheral vascular disease, secondary to DVT; gout.", "0"),
        ("He has peripheral vascular disease (no DVT).", "1"),
        ("Past medical history: peripheral vascular disease, DVT.", "1"),
    ],
)
def test_vascular_disease_keeps_the_words_that_make_it_venous(schema, text, score):
    values = read_case(schema, [Report("consultation", text)])
    assert apply_rules(schema, values).corrections["charlson_score"].value.text == score
