import pytest

from gpuyard.agent.ledger import Month, Row, start_of, stored_month
from gpuyard.cli.usage_display import text
from gpuyard.operations.errors import ArgumentError
from gpuyard.operations.usage.reading import chosen_month
from gpuyard.operations.usage.report import report
from gpuyard.operations.usage.spreadsheet import as_text

MARCH = 1835481600
"""2028-03-01 00:00 UTC, after a February of 29 days."""


@pytest.mark.parametrize(
    ("given", "month"), [(None, "2028-03"), ("2028-03", "2028-03"), (" 2027-2\r", "2027-02"), ("2027-12", "2027-12")]
)
def test_the_present_month_and_the_13_before_it_can_be_chosen(given, month):
    assert chosen_month(given, MARCH) == month


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("2028-04", "2028-04 has not begun. In UTC it is now 2028-03."),
        ("2027-01", "2027-01 is more than 13 months ago. The oldest is 2027-02."),
        ("0000-01", "more than 13 months ago"),
        *((bad, "is not a month") for bad in ("", "2028-13", "2028-00", "28-01", "2028-02-01", "march", "٢٠٢٨-01")),
    ],
)
def test_any_other_month_is_refused_with_the_reason(given, message):
    with pytest.raises(ArgumentError, match=message):
        chosen_month(given, MARCH)


@pytest.mark.parametrize(
    "name", ["007", "1e5", "1e-5", "1-2", "mar-1", "1-sept", "dec2026", "3pm", "true", "=1+1", "-x", "@a", "\t=a"]
)
def test_a_name_that_a_spreadsheet_would_convert_gets_an_apostrophe(name):
    assert as_text(name) == f"'{name}"


@pytest.mark.parametrize("name", ["physics", "a100", "t4", "h100-80gb", "3d-vision", "may", "marketing-1"])
def test_any_other_name_is_left_alone(name):
    assert as_text(name) == name


def test_a_whole_month_has_no_gap_and_time_past_its_end_is_not_counted():
    month = Month(month="2028-02", until=start_of("2028-02"))
    month.add(0, MARCH + 500, {"a": {"p": Row(gpus=2, measured=2, busy=1, nodes=1, priced=1, usd=0)}})

    assert text(report(month, "a", MARCH + 9000)).splitlines()[2:] == [
        "Team  Pool  GPU-hours  Use  Measured   Cost",
        "a     p      1,392.00  50%      100%  $0.00",
    ]


@pytest.mark.parametrize(("minutes_later", "missing"), [(5, 0), (90, 1.5)])
def test_in_the_present_month_an_agent_that_has_stopped_shows_as_a_gap(minutes_later, missing):
    month = Month(month="2028-03", until=MARCH)
    month.add(MARCH, MARCH + 3600, {})

    found = report(month, "a", MARCH + 3600 + 60 * minutes_later)
    assert (found.recorded_hours, found.missing_hours, len(found.gaps)) == (1, missing, bool(missing))
    assert "Nothing was held in the 60 min recorded." in text(found)


def test_of_very_many_gaps_the_longest_are_kept_and_the_sum_stays_exact():
    month = Month(month="2028-03", until=MARCH)
    for index in range(1000):
        month.add(MARCH + 100 * index + (70 if index == 900 else 10), MARCH + 100 * (index + 1), {})

    found = report(month, None, MARCH + 100_000)
    assert len(month.gaps) == 50 and [MARCH + 90_000, MARCH + 90_070] in month.gaps
    assert found.missing_hours * 3600 == pytest.approx(999 * 10 + 70, abs=0.01)
    assert text(found).endswith("  2028-03-02 01:00 to 2028-03-02 01:01  70 s\n  and shorter gaps of 2.8 h in all")


def test_a_damaged_record_is_named():
    stored = {"metadata": {"namespace": "a", "name": "b"}, "binaryData": {"2028-03": "bm90IGd6aXA="}}

    with pytest.raises(ValueError, match="The record of 2028-03 in the ConfigMap a/b is damaged"):
        stored_month(stored, "2028-03")
