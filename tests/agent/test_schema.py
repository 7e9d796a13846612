import json

import pytest

from clinic.agent.schema import (
    KEYWORDS,
    canonical,
    is_valid,
    plain_problem,
    schema_problems,
    violations,
)


def keywords_of(schema):
    """Found apart from `schema_problems`, so that it cannot excuse the validator from a test."""
    if isinstance(schema, bool):
        return set()
    parts = [*schema.get("properties", {}).values()]
    parts += [schema[key] for key in ("items", "not", "additionalProperties") if key in schema]
    parts += [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
    return set(schema).union(*map(keywords_of, parts))


def test_the_official_suite_passes_within_the_subset_and_is_refused_outside_it(shared):
    passed = 0
    for path in sorted((shared / "data" / "json-schema-suite").glob("*.json")):
        for group in json.loads(path.read_text("utf-8")):
            schema, place = group["schema"], f"{path.name}: {group['description']}"
            # Python's `re` has no Unicode property classes.
            supported = keywords_of(schema) <= set(KEYWORDS) and "\\p{" not in str(schema)
            assert supported == (not list(schema_problems(schema))), place
            for test in group["tests"] if supported else ():
                assert is_valid(schema, test["data"]) == test["valid"], (place, test)
                passed += 1
    print(passed, "tests of the suite")
    assert passed > 500


@pytest.mark.parametrize(
    "schema, complaint",
    [
        ({"properties": {"a": {"$ref": "#"}}}, "properties.a: no supported keyword '$ref'"),
        ({"requried": ["a"]}, "Did you mean required?"),
        ({"type": "str"}, "'str' is not a valid value of type"),
        ({"required": "a"}, "not a valid value of required"),
        ({"items": [{"type": "string"}]}, "a schema is an object"),
        ({"anyOf": [{"pattern": "("}]}, "anyOf.0: '(' is not a valid"),
        ({"multipleOf": 0}, "not a valid value of multipleOf"),
        ({"minLength": "3"}, "not a valid value of minLength"),
    ],
)
def test_a_schema_that_cannot_be_enforced_is_named(schema, complaint):
    assert complaint in " ".join(schema_problems(schema))


def test_a_violation_has_its_place_and_the_nearest_choices():
    schema = {"properties": {"by": {"items": {"enum": ["adae", "adsl"]}}}}
    (found,) = violations(schema, {"by": ["adae", "adls"]})
    assert (found.path, found.options) == ("by[1]", ("adsl", "adae"))


def test_true_is_no_number_and_a_whole_float_is_an_integer():
    assert not is_valid({"type": "number"}, True)
    assert is_valid({"type": "integer"}, 2.0)
    assert canonical({"b": 1.0, "a": [True]}) == canonical({"a": [True], "b": 1})
    assert canonical(True) != canonical(1)


def test_what_json_cannot_hold_is_found():
    loop = []
    loop.append(loop)
    for value in (float("nan"), {1: 2}, [{"a": {1}}], loop):
        assert plain_problem(value)
    assert plain_problem({"a": [1, 2.5, None, "x", (True,)]}) is None
