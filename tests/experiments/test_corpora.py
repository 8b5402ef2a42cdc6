import bz2
import gzip
from collections import Counter

import numpy as np
import pytest

from tasksim import InputError
from tasksim.experiments._corpora import read_cifar, read_sentences
from tests.experiments import corpora

ARRAYS = corpora.pictures(per_class=2)
RECORDS = corpora.binary_records(**ARRAYS)
ARCHIVE = corpora.tar({"cifar-100-binary/test.bin": b"", "cifar-100-binary/train.bin": RECORDS})
ROWS = [("eng", '"Stop, he said.'), ("eng", "NA"), ("fra", 'Il a dit "non".'), ("nan", "a\u2028b")]


@pytest.mark.parametrize(
    ("file", "given"),
    [
        ("cifar-100-binary.tar.gz", "cifar-100-binary.tar.gz"),
        ("cifar-100-binary.tar.gz", "."),
        ("cifar-100-binary/train.bin", "cifar-100-binary/train.bin"),
        ("cifar-100-binary/train.bin", "cifar-100-binary"),
        ("cifar-100-binary/train.bin", "."),
    ],
)
def test_the_official_layout_gives_the_same_pixels_as_shards(tmp_path, file, given):
    (tmp_path / "cifar-100-binary").mkdir()
    (tmp_path / file).write_bytes(RECORDS if file.endswith(".bin") else ARCHIVE)
    corpus = read_cifar(tmp_path / given)
    for name, expected in ARRAYS.items():
        np.testing.assert_array_equal(getattr(corpus, name), expected)

    (shards := tmp_path / "shards").mkdir()
    for number, rows in enumerate((slice(15), slice(15, None))):
        np.savez(shards / f"{number}.npz", **{name: v[rows] for name, v in ARRAYS.items()})
    assert read_cifar(shards).digest() == corpus.digest()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tar.gz", ARCHIVE[:5000], "damaged"),
        ("a.tar.gz", ARCHIVE[:9000] + bytes(4) + ARCHIVE[9004:], "damaged"),
        ("a.tar.gz", b"<html>Not found</html>", "not CIFAR-100"),
        ("a.tar.gz", b"", "cut short"),
        ("a.tar.gz", corpora.tar({"cifar-100-python/train": b"x"}), "Python"),
        ("train.bin", RECORDS[:-1], "cut short"),
        ("train.bin", b"\xff" * 3074, "labels"),
        ("a.npz", b"PK\x03\x04", "damaged"),
    ],
    ids=range(8),
)
def test_a_damaged_cifar_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"(?s){name}.*{message}.*Download"):
        read_cifar(tmp_path / name)


def test_other_arrays_and_empty_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds no"):
        read_cifar(tmp_path)
    np.savez(tmp_path / "a.npz", **ARRAYS | {"images": ARRAYS["images"] / 255})
    with pytest.raises(InputError, match="uint8"):
        read_cifar(tmp_path)


def test_the_real_shards(real_data):
    corpus = read_cifar(real_data / "cifar100")
    assert np.bincount(corpus.fine).tolist() == [240] * 100
    assert np.bincount(corpus.coarse).tolist() == [1200] * 20


@pytest.mark.parametrize(
    "content",
    [
        corpora.export(ROWS),
        b"\xef\xbb\xbf" + corpora.headed(ROWS).replace(b"\n", b"\r\n"),
        gzip.compress(corpora.headed(ROWS)),
        bz2.compress(corpora.export(ROWS)),
        corpora.tar({"sentences.csv": corpora.export(ROWS)}, "bz2"),
        corpora.export(ROWS).replace(b"\n", b"\tauthor\t\\N\t\\N\n"),
    ],
    ids=["export", "windows", "gzip", "bz2", "tar", "detailed"],
)
def test_every_layout_gives_the_same_sentences(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    corpus = read_sentences(tmp_path / "file", 10, 0)
    assert sorted((code, s) for code, group in corpus.sample.items() for s in group) == ROWS
    assert corpus.skipped == 0


def test_lines_without_a_language_are_counted(tmp_path):
    (tmp_path / "file").write_bytes(corpora.export([*ROWS, ("\\N", "x"), ("", "y")]) + b"oops\n\n")
    corpus = read_sentences(tmp_path / "file", 1, 0)
    assert corpus.counts == {"eng": 2, "fra": 1, "nan": 1}
    assert corpus.skipped == 3


def test_every_sentence_is_as_likely_to_be_sampled(tmp_path):
    (tmp_path / "file").write_bytes(corpora.export([("eng", str(n)) for n in range(6)]))
    drawn = Counter(
        text
        for seed in range(600)
        for text in read_sentences(tmp_path / "file", 2, seed).sample["eng"]
    )
    assert [drawn[str(n)] for n in range(6)] == pytest.approx([200] * 6, abs=40)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a file of sentences"),
        (b"lang,sentence\neng,Hello\n", "tab-separated"),
        (b"1\tfra\tcaf\xe9\n", "UTF-8"),
        (gzip.compress(corpora.export(corpora.sentences()))[:-30], "damaged"),
        (
            corpora.tar({"sentences.csv": corpora.export(corpora.sentences())}, "bz2")[:-99],
            "damaged",
        ),
        (corpora.tar({"README": b"x"}), "holds no"),
    ],
    ids=range(6),
)
def test_bad_sentences_are_refused(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_sentences(tmp_path / "file", 10, 0)
