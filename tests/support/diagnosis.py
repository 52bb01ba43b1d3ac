"""Holds `doctor` and a refused `record` against each other."""

import json


def checks_of(text):
    return {check["check"]: check for check in json.loads(text)}


def assert_diagnosis(doctor_json, refusal, name, words):
    """NAME is the one check that failed, and both give its remedy, which has WORDS in it."""
    checks = checks_of(doctor_json)
    assert [key for key, check in checks.items() if check["status"] == "failed"] == [name]
    assert words in checks[name]["remedy"]
    assert checks[name]["remedy"] in refusal.replace("\n  ", "\n")
