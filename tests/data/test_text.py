import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from tasksim import InputError
from tasksim.data import TextEmbedder, _hub
from tests.experiments import corpora

LANGUAGES, SENTENCES = map(list, zip(*corpora.sentences(20), strict=True))


def test_all_dimensions_keep_the_inner_products_of_tf_idf():
    strings = ["red wine", "white wine", "red rose", "blue sky"]
    exact = TfidfVectorizer(analyzer="char", ngram_range=(1, 3)).fit_transform(strings).toarray()
    vectors = TextEmbedder().fit_transform(strings)
    assert vectors.shape == (4, 4)
    np.testing.assert_allclose(vectors @ vectors.T, exact @ exact.T, atol=1e-5)


def test_vectors_depend_on_neither_order_nor_labels_and_survive_pickling():
    embedder = TextEmbedder()
    vectors = embedder.fit_transform(SENTENCES, LANGUAGES)
    other = pickle.loads(pickle.dumps(clone(embedder).fit(pd.DataFrame(SENTENCES[::-1]))))
    np.testing.assert_allclose(other.transform(SENTENCES), vectors, atol=1e-6)
    assert other.transform([]).shape == (0, 16)


def test_missing_and_unseen_text_is_zero_and_accents_have_one_form():
    embedder = TextEmbedder().fit(["café", "thé", None, 12])
    assert not embedder.transform([None, np.nan, pd.NA, " ", "жук"]).any()
    np.testing.assert_array_equal(*embedder.transform(["caf\u00e9", "cafe\u0301"]))


@pytest.mark.parametrize("text", [[], [None, " "], "one string", np.ones((3, 2)), 3])
def test_what_is_no_text_is_refused(text):
    with pytest.raises(InputError, match=r"[Tt]ext"):
        TextEmbedder().fit(text)


@pytest.mark.parametrize(
    ("model", "module", "extra"),
    [("fasttext", "gensim.models", "fasttext"), ("some/model", "sentence_transformers", "embed")],
)
def test_a_missing_extra_is_named(monkeypatch, model, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install .*\[{extra}\]"):
        TextEmbedder(model).fit(SENTENCES)


def test_fasttext_sums_unit_token_vectors_and_tells_languages_apart():
    pytest.importorskip("gensim", reason='install the extra: pip install -e ".[fasttext]"')
    languages, sentences = zip(*corpora.sentences(80), strict=True)
    model = make_pipeline(TextEmbedder("fasttext"), KNeighborsClassifier())
    families = [code if code.startswith("cc") else code[:2] for code in languages]
    assert model.fit(sentences[::2], families[::2]).score(sentences[1::2], families[1::2]) > 0.9
    first, second, both = model[0].transform(["abcd", "hijk", "abcd hijk"])
    assert np.linalg.norm(first) == pytest.approx(1)
    np.testing.assert_allclose(first + second, both)


def test_a_sentence_model_groups_by_meaning_from_a_name_or_a_folder(tmp_path):
    pytest.importorskip(
        "sentence_transformers", reason='install the extra: pip install -e ".[embed]"'
    )
    name = "sentence-transformers/all-MiniLM-L6-v2"
    strings = [
        "A puppy barks.",
        "The dog is howling.",
        "Shares fell today.",
        "The stock market is down.",
    ]
    embedder = TextEmbedder(name)
    vectors = embedder.fit_transform(strings)
    assert (vectors @ vectors.T - np.eye(4)).argmax(axis=1).tolist() == [1, 0, 3, 2]
    assert len(pickle.dumps(embedder)) < 50_000

    with pytest.raises(InputError, match="Cannot load"):
        TextEmbedder(tmp_path).fit(strings)
    with pytest.raises(InputError, match="no folder"):
        TextEmbedder(tmp_path / "absent").fit(strings)
    _hub.sentence_model(name).save(str(tmp_path), create_model_card=False)
    np.testing.assert_allclose(TextEmbedder(tmp_path).fit_transform(strings), vectors, atol=1e-4)


def test_the_coordinates_have_names_in_a_pipeline():
    pipeline = make_pipeline(TextEmbedder(dimensions=2)).set_output(transform="pandas")
    frame = pipeline.fit_transform(pd.Series(["red wine", "white wine", "rose"], index=[7, 8, 9]))
    assert (list(frame), list(frame.index)) == (["textembedder0", "textembedder1"], [7, 8, 9])
