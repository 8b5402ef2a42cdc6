"""Everything that a release offered still works. ``record.py`` says how the records are made."""

import shutil

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.release import _command, _names, _numbers, _pages, _stored
from tests.release._records import (
    EXACT,
    RELEASES,
    changed_fields,
    changed_values,
    json_fields,
    load,
    plain,
    unpermitted,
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
    faults = unpermitted(faults)
    assert not faults, "\n".join(["Changed since the release:", *faults])


def test_every_release_is_recorded():
    assert {"0.1.0", "0.2.0"} <= {release.name for release in RELEASES}


@each_release
def test_public_names_keep_their_arguments_and_fields(release):
    recorded = load(release / "names.json")
    today = _names.snapshot(lambda path, owner, name: path in recorded)
    assert_none(_names.changes(recorded, today))


@each_entry("numbers.json")
def test_exact_values_are_unchanged(release, name, recorded):
    assert_none(changed_values(recorded, _numbers.snapshot(name), EXACT))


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
def test_json_keeps_its_fields(release, name, recorded):
    today = _command.export(f"{_command.EXPORTS[name]} --json", release)
    assert_none(changed_fields(json_fields(recorded["printed"]), json_fields(today)))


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
def test_links_reopen_with_their_settings_and_exact_numbers(release, name, recorded):
    app = _pages.open_page(recorded["page"], recorded["query"])
    assert_none(_pages.complaints(app))
    chosen = {key: recorded["query"][key] for key in recorded["chosen"]}
    assert_none(changed_values(chosen, _pages.address(app), 0))
    assert_none(_pages.missing_numbers(recorded["numbers"], _pages.text(app)))
