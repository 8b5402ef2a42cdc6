"""Record what a release offers, for the tests in this folder to hold later code to.

    git worktree add ../released COMMIT
    python tests/release/record.py ../released

This writes ``tests/release/VERSION/``, and needs the ``torch`` extra. Record each release once.
When a test here fails, mend the code, or list the break in ``breaks.toml`` if users gain by it.
A record is never made again from later code.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def record(folder, scratch):
    """Write every record into ``folder``, using the tasksim that is first on the path."""
    from tests.release import _command, _inputs, _names, _numbers, _pages, _stored
    from tests.release._records import plain, save

    save(folder / "names.json", _names.snapshot(_names.documented))
    save(folder / "numbers.json", {case: _numbers.snapshot(case) for case in _numbers.CASES})

    for table in (_inputs.clinics, _inputs.halves, _inputs.species):
        table().to_csv(folder / f"{table.__name__}.csv", index=False, lineterminator="\n")
    save(folder / "flags.json", _command.flags())
    save(folder / "exits.json", {line: _command.run(line, folder)[0] for line in _command.EXITS})
    exports = {}
    for name, line in _command.EXPORTS.items():
        line += " --json"
        exports[name] = {"command": line, "printed": _command.export(line, folder)}
    save(folder / "exports.json", exports)

    saved = {family: made.to_json() for family, made in _inputs.distributions().items()}
    save(
        folder / "distributions.json",
        {k: {"saved": text, "read": _stored.read_distribution(text)} for k, text in saved.items()},
    )
    _stored.run_figure2(folder / "figure2.json", scratch)
    (folder / "sentences.tsv").write_text(_inputs.sentences(), encoding="utf-8")
    _stored.save_vectors(folder / "sentences.tsv", folder / "vectors.npz")
    uploaded = _pages.upload_figure2(folder / "figure2.json")
    readings = {"figure2.json": _pages.leading_numbers(uploaded)}
    save(folder / "readings.json", plain(readings))

    links = {}
    for name, (page, query, exact) in _pages.LINKS.items():
        chosen = _pages.settings(query)
        app = _pages.open_page(page, chosen)
        written, numbers = _pages.address(app), _pages.leading_numbers(app) if exact else []
        assert not _pages.complaints(app), (name, _pages.complaints(app))
        assert chosen.items() <= written.items(), (name, written)
        assert numbers or not exact, f"{name} shows no number"
        links[name] = {"page": page, "query": written, "chosen": [*chosen], "numbers": numbers}
    save(folder / "links.json", links)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="a checkout of the release")
    checkout = parser.parse_args().checkout.resolve()
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    sys.path[:0] = [str(HERE.parent.parent)]
    import tests.release  # the snapshot code beside this script, and not the checkout's copy

    tests.release.__path__ = [str(HERE)]
    sys.path[:0] = [str(checkout)]
    import tasksim

    if Path(tasksim.__file__).parent.parent != checkout:
        parser.error(f"{checkout} is not a checkout of tasksim")
    folder = HERE / tasksim.__version__
    if folder.exists():
        parser.error(f"{tasksim.__version__} is already recorded in {folder}")
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "records")
        draft.mkdir()
        record(draft, Path(scratch))
        shutil.copytree(draft, folder)
    print(f"Recorded {folder}")


if __name__ == "__main__":
    main()
