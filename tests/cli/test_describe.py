from pathlib import Path


def test_json_has_raw_statistics_and_unknown_attributes(cli):
    Path("adx.csv").write_text("Id,ADT\na,1960-01-02\na,1960-01-05\n,.\n", "utf-8")
    result = cli("describe", "adx.csv", "--json").json
    text, date = result["columns"]
    assert (result["name"], result["label"], result["n_rows"]) == ("ADX", None, 3)
    assert (text["name"], text["n_missing"], text["n_distinct"]) == ("Id", 1, 1)
    assert "mean" not in text
    assert (date["type"], date["min"], date["max"], date["mean"]) == ("num", 1, 4, 2.5)
    assert "1960-01-05" in cli("describe", "adx.csv").out


def test_bad_input_exits_2_with_one_line_on_stderr(cli):
    for words in (["describe", "none.csv"], ["describe", "."], ["descrbe"]):
        outcome = cli(*words)
        assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
