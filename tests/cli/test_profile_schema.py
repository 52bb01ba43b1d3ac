"""Profiles against their JSON Schema, with a parser and a validator that are not ours."""

import json

import jsonschema
import pytest
import yaml

from support.programs import GOLDEN, REPOSITORY

SCHEMA = json.loads((REPOSITORY / "schema" / "profile.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
GOLDEN_PROFILE = GOLDEN / "format-1" / "profile.yaml"
GOLDEN_PROFILES = [GOLDEN_PROFILE, GOLDEN / "format-2" / "profile.yaml"]
MISTAKES = [{**mistake, "in": path} for path in GOLDEN_PROFILES
            for mistake in yaml.safe_load(path.with_name("profile-mistakes.yaml").read_text())]
PROFILES = REPOSITORY / "profiles"
SHIPPED = sorted(set(PROFILES.rglob("*.yaml")) - set((PROFILES / "probes").rglob("*.yaml")))


def test_the_schema_is_well_formed():
    VALIDATOR.check_schema(SCHEMA)


@pytest.mark.parametrize("path", [*GOLDEN_PROFILES, *SHIPPED], ids=lambda path: path.stem[:12])
def test_profile_is_valid(path):
    profile = yaml.safe_load(path.read_text())
    VALIDATOR.validate(profile)
    assert list(profile)[:2] == ["format", "build_id"]
    assert path in GOLDEN_PROFILES or path.stem == profile["build_id"]


def test_another_parser_finds_the_same_values_in_the_writers_layout():
    """Only the short forms differ."""
    def plain(value):
        if isinstance(value, dict):
            return [(key, plain(item)) for key, item in value.items() if key != "kind"]
        return value

    ours, written = (yaml.safe_load(path.read_text()) for path in (
        GOLDEN_PROFILE, GOLDEN_PROFILE.with_name("profile-written.yaml")))
    VALIDATOR.validate(written)
    assert [plain(probe.get("fields")) for probe in written["probes"]] == [
        plain(probe.get("fields")) for probe in ours["probes"]]


def test_the_example_in_the_manual_is_valid():
    manual = (REPOSITORY / "doc/dev/profile-format.md").read_text()
    VALIDATOR.validate(yaml.safe_load(manual.split("```yaml")[1].split("```")[0]))


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake["says"])
def test_schema_rejects_the_mistakes_that_it_can_express(mistake):
    text = mistake["in"].read_text()
    assert mistake["from"] in text
    wrong = mistake["to"].replace("profile/2", "profile/3")  # too new for format 1, but not for us
    profile = yaml.safe_load(text.replace(mistake["from"], wrong, 1))
    assert VALIDATOR.is_valid(profile) != mistake.get("schema", True)
