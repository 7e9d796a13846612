import pytest

from clinic.qc.tables.prose import stated_in


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("Note: 3 subjects (1.2%) were excluded.", ["3 subjects", "(1.2%)"]),
        ("Deaths 3/86 (3.5%) in all", ["3/86 (3.5%)"]),
        ("Fisher p<0.001", ["p<0.001"]),
        ("Overall p-value 0.03", ["p-value 0.03"]),
        ("Mean age was 75.1 years", ["Mean age was 75.1"]),
        ("Total subjects: 1,099", ["Total subjects: 1,099"]),
        ("Missing   3   4", ["3 4"]),
    ],
)
def test_results_among_words(text, stated):
    assert stated_in(text) == stated


@pytest.mark.parametrize(
    "text",
    [
        "Table 14.3.1 Subjects With Adverse Events",
        "Table 3 Subject Disposition",
        "Table 14-5.01 Patient Deaths",
        "Table 14.1.1 (1)",
        "Terms in at least 2 subjects, or (≥5%) in any arm",
        "Week 24 subjects, per 100 patient-years",
        "* p<0.05",
        "N = number of subjects. MedDRA version: 26.1",
        "Clopper and Pearson (1934), 95% CI",
        "Within 30 days of 54 mg",
        "Phase 3 Subjects",
        "ADAS Cog (11), MedDRA (26.1), Week 24 (168)",
    ],
)
def test_names_and_rules_are_no_results(text):
    assert stated_in(text) == []
