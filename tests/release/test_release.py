"""Everything that a release offered still works. ``record.py`` says how the records are made."""

import shutil

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.release import _command, _names, _numbers, _pages, _stored
from tests.release._records import (
    EXACT,
    FITTED,
    RELEASES,
    allowance,
    changed_fields,
    changed_values,
    json_fields,
    load,
    plain,
)

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def each_entry(file):
    """Run a test on every entry of this file, in every release."""
    entries = [
        pytest.param(release, name, recorded, id=f"{release.name}-{name}")
        for release in RELEASES
        for name, recorded in load(release / file).items()
    ]
    return pytest.mark.parametrize(("release", "name", "recorded"), entries)


def assert_none(faults):
    assert not faults, "\n".join(["Changed since the release:", *faults])


def test_the_first_release_is_recorded():
    assert "0.1.0" in [release.name for release in RELEASES]


@each_release
def test_public_names_keep_their_arguments_and_fields(release):
    recorded = load(release / "names.json")
    today = _names.snapshot(lambda path, owner, name: path in recorded)
    assert_none(_names.changes(recorded, today))


@each_entry("numbers.json")
def test_numbers_are_unchanged(release, name, recorded):
    tolerance = allowance(release, _numbers.CASES[name][1])
    expected = _numbers.corrected(name, recorded)
    assert_none(changed_values(expected, _numbers.snapshot(name), tolerance))


@each_release
def test_commands_keep_their_flags(release):
    assert_none(_command.changed_flags(load(release / "flags.json"), _command.flags()))


@each_entry("exits.json")
def test_exit_codes_are_unchanged(release, name, recorded):
    assert _command.run(name, release)[0] == recorded


@each_release
def test_an_interrupted_command_exits_with_130(release):
    assert _command.run("inspect clinics.csv", release, _command.InterruptedOutput())[0] == 130


@each_entry("exports.json")
def test_json_keeps_its_fields_and_numbers(release, name, recorded):
    old, new = recorded["printed"], _command.export(recorded["command"], release)
    assert_none(changed_fields(json_fields(old), json_fields(new)))
    tolerance = allowance(release, _command.EXPORTS[name][1])
    assert_none(changed_values(_command.held_values(old), _command.held_values(new), tolerance))


@each_entry("distributions.json")
def test_saved_distributions_reopen(release, name, recorded):
    read = _stored.read_distribution(recorded["saved"])
    assert_none(changed_values(recorded["read"], read, 1e-6))


@each_release
def test_a_figure2_result_resumes_without_training(release, tmp_path):
    pytest.importorskip("torch")
    recorded, steps = load(release / "figure2.json"), []
    output = shutil.copy(release / "figure2.json", tmp_path)
    result = _stored.run_figure2(output, tmp_path, lambda *step: steps.append(step))
    assert all(done == total for done, total in steps)
    assert_none(changed_values(recorded, plain(result.to_dict()), EXACT))


@each_release
def test_a_figure2_result_opens_on_its_page(release):
    app = _pages.upload_figure2(release / "figure2.json")
    assert_none(_pages.complaints(app))
    numbers = load(release / "readings.json")["figure2.json"]
    assert_none(_pages.missing_numbers(numbers, _pages.text(app)))


@each_release
def test_saved_vectors_give_the_same_similarities(release):
    recorded = load(release / "readings.json")["vectors.npz"]
    today = _stored.vector_similarity(release / "vectors.npz")
    assert_none(changed_values(recorded, today, allowance(release, FITTED)))


@each_release
def test_the_same_sentences_are_saved_as_the_same_vectors(release, tmp_path):
    _stored.save_vectors(release / "sentences.tsv", tmp_path / "vectors.npz")
    old, new = (_stored.read_vectors(folder / "vectors.npz") for folder in (release, tmp_path))
    assert {code: (rows.shape, rows.dtype) for code, rows in new.items()} == {
        code: (rows.shape, rows.dtype) for code, rows in old.items()
    }
    # Distances, since the sign of each axis is the linear algebra library's choice.
    before, after = (pdist(np.vstack([vectors[code] for code in old])) for vectors in (old, new))
    np.testing.assert_allclose(after, before, atol=0.01 * before.max())


@each_entry("links.json")
def test_links_reopen_with_their_settings_and_numbers(release, name, recorded):
    app = _pages.open_page(recorded["page"], recorded["query"])
    tolerance = allowance(release, _pages.LINKS[name][2])

    def missing():
        return _pages.missing_numbers(recorded["numbers"], _pages.text(app), tolerance)

    # A page may make slow work wait for its main button.
    starters = [button for button in app.button if button.proto.type == "primary"]
    if starters and missing():
        starters[0].click().run()
    assert_none(_pages.complaints(app))
    chosen = {key: recorded["query"][key] for key in recorded["chosen"]}
    assert_none(changed_values(chosen, _pages.address(app), 0))
    assert_none(missing())
