import hashlib
import json

import jsonschema
import numpy as np
import pytest

from tdspec.algorithms import ALGORITHMS
from tdspec.review.catalogue import Update, backups, one_step_faults, outcomes
from tdspec.review.fuzzy import forms
from tdspec.review.fuzzy.probes import ActionProbe, UpdateProbe
from tdspec.review.fuzzy.reading import Reading
from tdspec.review.vectors import fuzzy, vector_files
from tests.review.vectors import textbook

DOCUMENTS = {name.removesuffix(".json"): json.loads(text) for name, text in vector_files().items()}
SCHEMA = DOCUMENTS.pop("schema")
OF_THE_NEXT_EPISODE = {"learns-across-reset", "time-limit-bootstraps-from-reset"}


def rules(kind):
    return [rule for rule, document in DOCUMENTS.items() if document["kind"] == kind]


def pairs(rule):
    return [(vector["input"], vector["expected"]) for vector in DOCUMENTS[rule]["vectors"]]


def agree(first, second):
    return np.allclose(first, second, rtol=0, atol=1e-9)


def test_the_command_writes_every_rule_and_replaces_nothing_unasked(tdspec_command, tmp_path):
    assert tdspec_command("vectors", cwd=tmp_path).returncode == 0
    assert {path.stem for path in (tmp_path / "vectors").iterdir()} == {
        *ALGORITHMS,
        "epsilon-greedy",
        "softmax",
        "schema",
    }
    again = tdspec_command("vectors", "--out", tmp_path / "vectors")
    assert again.returncode == 2
    assert "--force" in again.stderr


@pytest.mark.parametrize("rule", DOCUMENTS)
def test_the_schema_admits_each_file_and_not_a_damaged_one(rule):
    validator = jsonschema.Draft202012Validator(SCHEMA)
    validator.validate(DOCUMENTS[rule])
    assert not validator.is_valid({**DOCUMENTS[rule], "vectors": [{**DOCUMENTS[rule]["vectors"][0], "input": {}}]})


def test_ids_and_inputs_are_stable_within_a_version():
    """Adding a case changes this digest too: update it only if no existing id has changed its input."""
    inputs = {vector["id"]: vector["input"] for document in DOCUMENTS.values() for vector in document["vectors"]}
    assert len(inputs) == sum(len(document["vectors"]) for document in DOCUMENTS.values())
    assert hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16] == "4bf4cccb02fa74df"


def test_the_worked_example_has_its_known_values():
    values = {rule: pairs(rule)[0][1]["value"] for rule in rules("update")}
    assert values == pytest.approx({"q-learning": 2.85, "sarsa": 1.95, "expected-sarsa": 2.76, "double-q": 2.4})


def test_the_policies_have_their_known_values():
    assert agree(pairs("epsilon-greedy")[-1][1]["probabilities"], [0.15, 0, 0.85])
    for given, expected in pairs("softmax"):
        weights = np.exp((np.array(given["row"]) - max(given["row"])) / given["temperature"]) * given["mask"]
        assert agree(expected["probabilities"], weights / weights.sum())


@pytest.mark.parametrize("rule", rules("update"))
def test_every_fault_that_one_update_can_show_is_told_apart(rule):
    def shows(fault, given, expected):
        fields = {"mask": "legal_here", "next_mask": "legal"}
        update = Update(**{fields.get(name, name): value for name, value in given.items()})
        return any(abs(value - expected["value"]) > 1e-3 for value in outcomes(ALGORITHMS[rule], update, [fault]))

    hidden = {f.id for f in one_step_faults(ALGORITHMS[rule]) if not any(shows(f, *pair) for pair in pairs(rule))}
    # These lie in how a loop fetches its rows and its reward, and a vector hands those over.
    of_absent_cells = {"unseen-read-as-zero", "first-visit-takes-reward", "untried-actions-skipped"}
    of_absent_cells.add("untried-actions-never-greedy")
    assert hidden <= {*OF_THE_NEXT_EPISODE, "return-as-reward", *of_absent_cells}


@pytest.mark.parametrize("rule", rules("episodes"))
def test_episodes_agree_with_the_textbook_and_tell_its_faults_apart(rule):
    def results(slip=""):
        for given, expected in pairs(rule):
            tables = textbook.n_step(**given, slip=slip) if "n" in given else textbook.traced(rule, **given, slip=slip)
            yield agree(tables, expected["q"])

    assert all(results())
    assert not [fault.id for fault in backups.FAULTS if fault.applies(ALGORITHMS[rule]) and all(results(fault.id))]


def test_tiles_agree_with_the_textbook():
    for given, expected in pairs("gd-sarsa"):
        assert agree(textbook.tiled(expected["active_tiles"], **given), expected["weights"])
    assert len({json.dumps(expected) for _, expected in pairs("gd-sarsa")}) == 4


@pytest.mark.parametrize("rule", rules("fuzzy"))
def test_fuzzy_episodes_agree_with_the_paper_and_tell_its_faults_apart(rule):
    for given, expected in pairs(rule):
        assert agree(textbook.fuzzy(rule, **given), expected["thetas"])
    reading = Reading(ALGORITHMS[rule])
    moments = [(episode, t) for _, episode in fuzzy.played(ALGORITHMS[rule]) for t in range(3)]
    probes = [kind(*moment) for kind in (ActionProbe, UpdateProbe) for moment in moments]
    suspects = (*forms.ACTIVATION_FORMS, *forms.ACTION_FORMS, *forms.UPDATE_FORMS)
    hidden = {form.id for form in suspects if all(probe.fits(form.apply(reading)) for probe in probes)}
    # The choices are given, so the policy's vectors test them; and only fuzzy Q takes a maximum.
    in_a_maximum = set() if rule == "fuzzy-q" else {"fuzzy-max-reversed", "target-max-from-zero"}
    assert hidden == {"greedy-is-last-action", "greedy-is-worst", *OF_THE_NEXT_EPISODE, *in_a_maximum}
