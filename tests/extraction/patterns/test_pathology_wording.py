"""One invented sentence for each kind of wording. An empty answer is Not inferred."""

import pytest

from tests.extraction.patterns.reading import quoted, read


def check(key, text, expected):
    value = read(key, text)
    assert value.text == expected, quoted(value, text)


@pytest.mark.parametrize(
    ("text", "lymphovascular", "perineural"),
    [
        (
            "Lymph-Vascular Invasion: Not identified\nPerineural Invasion: Present",
            "absent",
            "present",
        ),
        ("Lymphovascular invasion:\nPresent\nPerineural invasion:\nAbsent", "present", "absent"),
        (
            "Lymphovascular invasion\nNot identified\nPerineural invasion\nPresent",
            "absent",
            "present",
        ),
        ("Lymphovascular invasion ...... no  Perineural invasion ...... yes", "absent", "present"),
        ("Angiolymphatic invasion: No Perineural invasion: Yes", "absent", "present"),
        (
            "Lymphovascular invasion: No\nDepth: 4 mm\nPerineural invasion: No\nBone: free",
            "absent",
            "absent",
        ),
        ("Lymphatic (small vessel) invasion (L): Absent", "absent", ""),
        ("Lymphatic and/or vascular invasion: Not identified", "absent", ""),
        ("No lymphovascular or perineural invasion is seen.", "absent", "absent"),
        ("Negative for perineural and lymphovascular space invasion.", "absent", "absent"),
        ("Perineural and vascular invasion are not identified.", "absent", "absent"),
        ("There is perineural invasion but no lymphovascular invasion.", "absent", "present"),
        ("Perineural invasion present, lymphovascular invasion absent.", "absent", "present"),
        ("Carcinoma with perineural invasion, without vascular invasion.", "absent", "present"),
        ("Carcinoma with perineural invasion\nNo lymphovascular invasion", "absent", "present"),
        ("Carcinoma with perineural invasion\nNegative margins", "", "present"),
        ("Vascular invasion not identified\nPerineural invasion present", "absent", "present"),
        ("No vascular invasion identified\nPerineural invasion is seen", "absent", "present"),
        ("- No vascular invasion\n- Perineural invasion", "absent", "present"),
        ("No vascular invasion, perineural invasion present.", "absent", "present"),
        ("No bone invasion, perineural invasion or vascular invasion.", "absent", "absent"),
        ("Perineural invasion and vascular invasion are absent.", "absent", "absent"),
        ("Carcinoma with perineural invasion (B) Nerve: no tumor", "", "present"),
        ("Perineural invasion present: No", "", "absent"),
        ("No perineural or vascular invasion\nidentified.", "absent", "absent"),
        ("Lymph -Vascular Invasion :Not identified", "absent", ""),
        ("pT2 pN0 L0 V0 Pn1", "absent", "present"),
        (
            "Margins:\nLymph-Vascular Invasion:\nPerineural Invasion:\nExtranodal Extension:\n"
            "Descriptors:Margins clear\nNot identified\nPresent\nPresent\nNot applicable",
            "absent",
            "present",
        ),
        ("Carcinoma ( ) with perineural invasion.", "", "present"),
        ("Muscle, no tumor present\nPERINEURAL INVASION IDENTIFIED", "", "present"),
        ("Foci suspicious for lymphovascular invasion.", "suspected", ""),
        ("Lymphovascular invasion: indeterminate", "suspected", ""),
        ("Perineural invasion cannot be excluded.", "", "suspected"),
        ("Perineural invasion: cannot be assessed", "", ""),
        ("Perineural invasion:\nMargins: clear", "", ""),
        ("LVI-, PNI+", "absent", "present"),
        ("Tumour does not show perineural invasion.", "", "absent"),
        ("PERIN EURAL INVASlON: Presenl", "", "present"),
        ("Perineural invasion: [ ] Present [x] Not identified", "", "absent"),
        ("Perineural Invasion\n___ Not identified\n_X_ Present\n___ Indeterminate", "", "present"),
        ("Perineural invasion: ☒ Absent ☐ Present", "", "absent"),
        ("Lymphatic invasion: present.\nVenous invasion: absent.", "present", ""),
    ],
)
def test_invasion(text, lymphovascular, perineural):
    check("lymphovascular_invasion", text, lymphovascular)
    check("perineural_invasion", text, perineural)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lymph Nodes, Extranodal Extension: Not identified", "absent"),
        ("Extranodal extension (ENE): present", "present"),
        ("Metastasis in one node without extracapsular spread.", "absent"),
        (
            "Level II: extranodal extension: absent.\nLevel III: with extranodal extension.",
            "present",
        ),
        ("Tumour extends beyond the capsule of the node.", "present"),
        ("No evidence of extra-capsular extension.", "absent"),
        ("Extranodal extension: not applicable", ""),
    ],
)
def test_extranodal_extension(text, expected):
    check("extranodal_extension", text, expected)


@pytest.mark.parametrize(
    ("text", "count", "status"),
    [
        ("Metastatic carcinoma in two of nineteen lymph nodes (2/19).", "2", "present"),
        (
            "Three of twenty-one lymph nodes positive for metastatic carcinoma (3/21).",
            "3",
            "present",
        ),
        ("Two (2) out of eleven (11) lymph nodes contain metastatic carcinoma.", "2", "present"),
        ("One lymph node out of seven is involved by carcinoma.", "1", "present"),
        ("Twelve lymph nodes, two positive for carcinoma (2/12).", "2", "present"),
        ("Lymph nodes, left neck: 4/31 positive for carcinoma.", "4", "present"),
        ("Neck, level II: metastatic squamous cell carcinoma (2/6).", "2", "present"),
        ("A. Level II lymph nodes (1/3).\nB. Level III lymph nodes (1/3).", "2", "present"),
        ("Lymph nodes:\nLevel I: 0/4\nLevel II: 2/9\nLevel III: 1/6\nTotal: 3/19", "3", "present"),
        (
            "Metastasis in 3 of 15 lymph nodes. Level II: 2/9 nodes. Level III: 1/6 nodes.",
            "3",
            "present",
        ),
        (
            "Metastasis in 3 of 40 lymph nodes (2 of 5 at level II, 1 of 4 at level III).",
            "3",
            "present",
        ),
        (
            "Metastasis in 2 of 8 lymph nodes.\nCOMMENT: 2 of 8 lymph nodes are involved.",
            "2",
            "present",
        ),
        (
            "Metastasis in 2 of 8 lymph nodes. Extranodal extension in one lymph node.",
            "2",
            "present",
        ),
        ("Metastatic carcinoma in four lymph nodes.", "4", "present"),
        ("One lymph node with metastatic carcinoma (1/1).", "1", "present"),
        ("Lymph nodes\nNumber examined: 30\nNumber involved: 4", "4", "present"),
        ("Number of Lymph Nodes Involved: 0\nNumber of Lymph Nodes Examined: 22", "0", "absent"),
        ("Number of lymph nodes with tumor: 5", "5", "present"),
        ("Lymph nodes positive, right: 2\nLymph nodes positive, left: 1", "3", "present"),
        ("Nineteen lymph nodes, negative for malignancy (0/19).", "0", "absent"),
        ("No metastatic carcinoma identified in twelve lymph nodes.", "0", "absent"),
        ("Negative for carcinoma in 14 lymph nodes.", "0", "absent"),
        ("Lymph nodes: 34 examined, 3 positive", "3", "present"),
        ("Twenty lymph nodes, of which two contain metastatic carcinoma.", "2", "present"),
        ("Lymph nodes: 2/5 positive for metastasis (neck 2/5)", "2", "present"),
        ("Eight benign lymph nodes.", "0", "absent"),
        ("Lymph nodes received 03/12/2019, negative for tumor.", "0", "absent"),
        (
            "Six benign lymph nodes. Metastatic carcinoma in multiple matted lymph nodes.",
            "",
            "present",
        ),
        ("Regional lymph nodes (pN): pNX", "", ""),
    ],
)
def test_nodes(text, count, status):
    check("positive_lymph_nodes", text, count)
    check("lymph_node_status", text, status)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pathologic stage: pT4aN2bMx", "T4aN2bMX"),
        ("Stage: ypT2, pN0", "yT2N0"),
        ("Primary tumor (pT): pT3\nRegional nodes (pN): pN2c", "T3N2c"),
        ("pT2: Tumor over 2 cm, up to 4 cm\npN1: One ipsilateral node", "T2N1"),
        ("pT2 - Tumor over 2 cm\nRegional nodes: pN2b - several nodes", "T2N2b"),
        ("PATHOLOGIC STAGE: T3 NO MX.", "T3N0MX"),
        ("Stage pTl pNl", "T1N1"),
        ("Stage pT4 N0. Summary: pT4a", "T4aN0"),
        (
            "Stage: pT3 N0\npT1: up to 2 cm\npT2: 2 to 4 cm\npT3: over 4 cm\npT4a: invades bone",
            "T3N0",
        ),
        ("pT1: up to 2 cm\npT2: 2 to 4 cm\npT3: over 4 cm", ""),
        ("___ pT1: up to 2 cm\n_X_ pT2: 2 to 4 cm\n___ pT3: over 4 cm", "T2"),
        ("Clinical history: T4 N2b cancer.\nFinal diagnosis: carcinoma.", ""),
        ("Blocks T1-T3, tumor; N1, one node. Pt is well. PTLD.", ""),
    ],
)
def test_pathological_stage(text, expected):
    check("pathological_tnm", text, expected)


@pytest.mark.parametrize(
    ("text", "pathological", "clinical"),
    [
        ("Stage ypT2 cN0 cM0.", "ypT2 cN0 cM0", ""),
        ("Pathologic stage: pT3, cN1.", "pT3 cN1", ""),
        ("Stage cT2 N1 M0.", "", "T2N1M0"),
        ("Stage ycT2 N1 M0.", "", "yT2N1M0"),
        ("Stage cT2 N0. Final stage: pT3 N1.", "T3N1", "T2N0"),
        ("Stage pT2 cN0.\nNeck dissection: pN1.", "T2N1", ""),
    ],
)
def test_each_part_of_a_stage_keeps_its_c_or_p(text, pathological, clinical):
    assert read("pathological_tnm", text).content.stored == pathological
    assert read("clinical_tnm", text).content.stored == clinical


def test_the_edition_is_the_detail_of_a_stage():
    assert (
        read("pathological_tnm", "Stage (AJCC 7th edition): pT2 pN0").detail == "AJCC 7th edition"
    )


def test_stages_that_differ_are_flagged():
    value = read("pathological_tnm", "Larynx: pT3 N0. Thyroid: pT1a. In summary, pT3.")
    assert value.text == "T3N0"
    assert "T1a" in value.flags[0].message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tumor size: 2.4 x 3.1 x 0.8 cm", "31"),
        ("Tumour size (greatest dimension): 18 mm\nDepth of invasion: 22 mm", "18"),
        ("Tumor Size\nGreatest dimension: 3 .5 em", "35"),
        ("Squamous cell carcinoma (2.2 cm), 0.3 cm from the deep margin.", "22"),
        ("The specimen is 9 x 6 x 4 cm and holds a 2.5 x 2 cm ulcerated tumour.", "25"),
        ("Carcinoma, 1.5 cm. Metastatic carcinoma in a lymph node, 4.0 cm.", "15"),
        ("Carcinoma, depth of invasion 7 mm.", ""),
        ("pT1: Tumor 2 cm or less in greatest dimension", ""),
    ],
)
def test_tumour_size(text, expected):
    check("primary_tumor_size", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Moderately-differentiated squamous cell carcinoma", "moderate"),
        ("Carcinoma, well to moderately differentiated", "moderate"),
        ("Carcinoma, moderate to poorly differentiated", "poor"),
        ("Histologic Grade: G1: Well differentiated", "well"),
        ("Squamous cell carcinoma, grade III", "poor"),
        ("Differentiation: moderate", "moderate"),
        ("Carcinoma, G2", "moderate"),
        ("Undifferentiated carcinoma", "undifferentiated"),
        ("Carcinoma, high grade (poorly to undifferentiated)", "poor"),
        ("Carcinoma, poorly differentiated to undifferentiated", "undifferentiated"),
        (
            "[ ] Well differentiated [x] Moderately differentiated [ ] Poorly differentiated",
            "moderate",
        ),
        ("Blocks G1 and G2 show grade 3 dysplasia.", ""),
    ],
)
def test_differentiation(text, expected):
    check("tumor_differentiation", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("All resection margins are free of tumour.", "negative"),
        ("Margins: uninvolved by invasive carcinoma", "negative"),
        ("No carcinoma is seen at the margins.", "negative"),
        ("The margins are not involved.", "negative"),
        ("Margins negative; the nearest margin is 7 mm.", "negative"),
        ("Margins negative; tumour is 0.2 cm from the deep margin.", "close"),
        ("Margins uninvolved by carcinoma\nDistance from closest margin: 3 mm", "close"),
        ("Margins uninvolved by carcinoma\nDistance from closest margin: 8 mm", "negative"),
        ("The deep margin is close.", "close"),
        ("Carcinoma extends to the deep margin. Other margins are clear.", "positive"),
        ("Margins: involved by invasive carcinoma", "positive"),
        ("Margin(s) involved by invasive carcinoma", "positive"),
        (
            "Carcinoma in situ is at the lateral margin. Margins free of invasive carcinoma.",
            "negative",
        ),
        (
            "Carcinoma involves the deep margin.\nAdditional deep margin: negative for carcinoma.",
            "negative",
        ),
        ("Margins: cannot be assessed", ""),
    ],
)
def test_margins(text, expected):
    check("resection_margins", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tumor Site: Floor of mouth", "oral_cavity"),
        ("Base of tongue, hemiglossectomy: invasive squamous cell carcinoma.", "oropharynx"),
        ("Tongue, base, left, excision: invasive squamous cell carcinoma.", "oropharynx"),
        (
            "Left lateral tongue, excision: invasive carcinoma.\nBase of tongue margin: no tumor.",
            "oral_cavity",
        ),
        ("Total laryngectomy: carcinoma arising in the left piriform sinus.", "hypopharynx"),
        ("Laryngectomy: carcinoma invading thyroid cartilage and base of tongue.", "larynx"),
        ("Tonsil, right: squamous cell carcinoma.\nSubmandibular gland: no tumor.", "oropharynx"),
        ("Adenoid cystic carcinoma of the parotid gland.", "salivary_gland"),
        ("Nasopharynx, biopsy: non-keratinizing carcinoma.", "nasopharynx"),
        ("Metastatic carcinoma in a neck node.", ""),
    ],
)
def test_site(text, expected):
    check("anatomic_site", text, expected)


@pytest.mark.parametrize(
    ("text", "p16", "hpv"),
    [
        ("p16: positive\nHPV: negative", "positive", "negative"),
        ("p16 negative HPV positive", "negative", "positive"),
        ("Tumour cells are strongly and diffusely positive for p16.", "positive", ""),
        ("The tumour is positive for p40 and negative for p16.", "negative", ""),
        ("Stains for p16 and high-risk HPV are both negative.", "negative", "negative"),
        ("A p16 stain, a surrogate marker for HPV, is positive.", "positive", ""),
        ("p16 immunohistochemistry is equivocal.", "equivocal", ""),
        ("High-risk HPV DNA was not detected by PCR.", "", "negative"),
        ("HPV-16 in situ hybridization: positive", "", "positive"),
        ("HPV-associated squamous cell carcinoma, p16+.", "positive", "positive"),
        ("HPV-independent carcinoma.", "", "negative"),
        ("p16 and HPV studies are pending.", "", ""),
        ("Stains for p16 will be reported later. Margins are negative.", "", ""),
    ],
)
def test_p16_and_hpv(text, p16, hpv):
    check("p16_status", text, p16)
    check("hpv_status", text, hpv)


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("eber_status", "EBER in situ hybridisation is positive.", "positive"),
        ("eber_status", "Negative for Epstein-Barr virus (EBER).", "negative"),
        ("eber_status", "EBV serology was positive.", ""),
        ("sex", "Sex ........ F", "female"),
        ("sex", "A 61-year-old man.", "male"),
        ("sex", "Sex: M/F. See t he final diagnosis.", ""),
        ("clinical_tnm", "Clinical history: T4 N2b cancer.\nFinal diagnosis: pT3 N0.", "T4N2b"),
        ("clinical_tnm", "Final diagnosis: carcinoma, stage T3 N0.", ""),
    ],
)
def test_other_fields(key, text, expected):
    check(key, text, expected)
