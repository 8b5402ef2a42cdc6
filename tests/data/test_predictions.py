import csv
import io
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import tasksim
from tasksim import InputError, NewRowsWarning
from tasksim._columns._encoder import Encoder
from tasksim.data import predictions


class PriceModel:
    """Says "yes" to prices above 15, so that the right answers are known."""

    classes_ = np.array(["no", "yes"])

    def __init__(self, task, column="price", classes=None):
        self.encoder_ = Encoder([task])
        self.column = self.encoder_.feature_names.index(column)
        self.classes_ = self.classes_ if classes is None else np.array(classes)

    def class_probabilities(self, X):
        self.encoder_.check_rows(X).warn()
        share = np.where(self.encoder_.transform(X)[:, self.column] > 15, 0.75, 0.25)
        return pd.DataFrame(np.column_stack([1 - share, share]), columns=self.classes_)

    def predict(self, X):
        return self.class_probabilities(X).idxmax(axis=1).to_numpy()


def shop(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    price = rng.uniform(5, 25, rows).round(2)
    return pd.DataFrame(
        {
            "price": price,
            "size": rng.normal(300, 20, rows).round(1),
            "pack": rng.choice(["10%", "20%", "none at all", "loose"], rows),
            "sold": np.where(price > 15, "yes", "no"),
        }
    )


def as_csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()


@pytest.fixture(scope="module")
def tasks():
    return tasksim.read_tasks(as_csv(shop()), "sold")


def predict(tasks, file):
    return predictions(PriceModel(tasks[0]), tasks.read_rows(file, "new.csv"))


def cells(found):
    return [row[: -len(found.added)] for row in csv.reader(io.StringIO(found.csv))]


WRITTEN = [
    ["", "code", "id", "when", " Price", "size", "pack", "note", "note"],
    ["0", "003199", "12345678901234567891", "02/03/2024", "$12.50", "NA", "loose", "-$3.00", "-"],
    ["1", "0042", "12345678901234567892", "13/03/2024", "$20.00", "3e2", "10%", " a, b ", "TRUE"],
    ["", "", "", "", "", "", "", "", ""],
    ["2", "1.10", "12345678901234567893", "", "$7.00", "310.0", "?", 'say "x"\nthen', "Łódź"],
]


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), ("\t", "utf-16")])
def test_cells_come_back_as_they_were_written(tasks, separator, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([*WRITTEN[:2], [], *WRITTEN[2:], []])
    found = predict(tasks, text.getvalue().encode(encoding))
    assert cells(found) == WRITTEN
    assert found.added == ["prediction", "probability of no", "probability of yes", "flag"]
    assert found.frame["prediction"][[0, 1, 3]].tolist() == ["no", "yes", "no"]
    assert found.frame["flag"].tolist() == ["", "", "blank", ""]


def test_formulas_are_neutralised_and_our_columns_get_other_names(tasks):
    rows = shop(2).drop(columns="sold").assign(prediction=["=1+1", "-2+3"], flag=["@a", "-1,5"])
    found = predict(tasks, as_csv(rows))
    assert [row[-2:] for row in cells(found)[1:]] == [["'=1+1", "'@a"], ["'-2+3", "-1,5"]]
    assert (found.added[0], found.added[-1]) == ("prediction (2)", "flag (2)")


@pytest.mark.parametrize("kind", ["parquet", "xlsx"])
def test_typed_cells_keep_their_values(tasks, kind):
    rows = pd.DataFrame(
        {"code": ["003199", "1.2340"], "day": [date(2024, 3, 2)] * 2, "price": [12.345, 20.5]}
    ).assign(size=[300, 310], pack="loose", stock=pd.array([3, None], "Int32"))
    expected = [
        ["003199", "2024-03-02", "12.345", "300", "loose", "3"],
        ["1.2340", "2024-03-02", "20.5", "310", "loose", ""],
    ]
    file = io.BytesIO()
    if kind == "xlsx":
        rows.to_excel(file, index=False)
    else:
        rows.assign(id=[2**63 + 1, 2**63 + 2], cost=Decimal("1.50")).set_axis([7, 3]).to_parquet(
            file
        )
        expected[0] = ["7", *expected[0], "9223372036854775809", "1.50"]
        expected[1] = ["3", *expected[1], "9223372036854775810", "1.50"]
    assert cells(predict(tasks, file.getvalue()))[1:] == expected


def test_a_last_row_with_only_a_name_comes_back(tasks):
    rows = b"item,price,size,pack\ngreen tea,12,300,loose\nrice,18,310,loose\nrye flour,,,\n"
    assert predict(tasks, rows).frame["flag"].ne("").tolist() == [False, False, True]


def test_every_row_below_the_header_comes_back(tasks):
    lines = [
        "order,price,size,pack",
        ",euro,gram,",
        "#1001,12,300,loose",
        "# 1002,18,,",
        "Subtotal,30,300,",
        "order,price,size,pack",
        *[f"{k},7,310,loose" for k in range(6)],
        "Total,19,290,loose",
        "Source: the till,,,",
    ]
    file = "\n".join(["Orders", *lines]).encode()
    found = predict(tasks, file)
    assert list(map(",".join, cells(found))) == lines
    answers = ["", "no", "yes", "yes", "", *["no"] * 6, "yes", ""]
    assert found.frame["prediction"].fillna("").tolist() == answers
    assert found.frame["flag"].str.startswith("not predicted").tolist() == [not a for a in answers]
    assert len(tasks.read_rows(file).frame) == len(answers)


def test_a_row_of_sums_comes_back_but_is_not_scored():
    tasks = tasksim.read_tasks(as_csv(shop()), "size", drop=["pack", "sold"])
    rows = shop(8, 1)[["price", "size"]]
    read = tasks.read_rows(as_csv(pd.concat([rows, rows.sum().to_frame().T])))
    assert (len(read.frame), read._truth.count()) == (9, 8)


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("place", [0, 2, None])
@pytest.mark.parametrize(
    "ids", [range(10), np.arange(10) ** 2 + 3, list("abcdefghij"), [7, 90] * 5]
)
def test_the_id_of_rows_without_a_header_is_found(tasks, ids, place, labelled):
    rows = shop(10, 1) if labelled else NEW.copy()
    if place is not None:
        rows.insert(place, "id", ids)
    found = predict(tasks, as_csv(rows, header=False))
    assert found.csv == predict(tasks, as_csv(rows)).csv
    assert bool(found.score) == labelled


def test_rows_without_a_header_may_end_in_gaps_or_hold_the_name_of_a_column(tasks):
    for rows, pack in ((b"12.5,300.1,\n20.5,310.3,\n", 0), (b"12.5,300.1,pack\n20.5,310.3,\n", 1)):
        frame = tasks.read_rows(rows).frame
        assert (frame["price"].tolist(), frame["pack"].count()) == ([12.5, 20.5], pack)


def test_ids_in_the_place_of_a_numeric_label_give_no_score():
    rows = shop().assign(sold=np.arange(60) ** 2 % 997)
    tasks = tasksim.read_tasks(as_csv(rows), "sold")
    assert tasks.read_rows(as_csv(NEW[:3].assign(id=[17, 512, 88]), header=False))._truth is None


def test_rows_are_checked_against_the_tasks_with_labels():
    mine = shop(40, 1).drop(columns="sold").assign(size=lambda rows: rows["size"] / 2.2, pack="box")
    mine.loc[:9, "pack"] = "loose"
    tasks = tasksim.read_tasks({"mine": mine, "theirs": shop()}, "sold")
    flags = Encoder(tasks).check_rows(mine).flags
    assert all("far outside the training data: size" in flag for flag in flags)
    assert ["unseen category: pack" in flag for flag in flags] == [False] * 10 + [True] * 30


def test_a_frame_keeps_its_index(tasks):
    rows = shop(2).set_axis(pd.Index(["a7", "b9"], name="item"))
    assert predict(tasks, rows).frame["item"].tolist() == ["a7", "b9"]


def test_categories_that_look_like_numbers_stay_categories(tasks):
    rows = tasks.read_rows(as_csv(shop(3).assign(pack=["10%", "20%", "10%"])))
    assert rows.frame["pack"].tolist() == ["10%", "20%", "10%"]
    assert not rows.notes


def test_odd_columns_are_noted_once_and_not_warned_of_again(tasks, recwarn):
    rows = shop(30, 1).drop(columns="sold")
    found = predict(tasks, as_csv(rows.assign(size=rows["size"] / 1000)))
    assert sum("'size'" in note and "units" in note for note in found.notes) == 1
    assert any("units" in note for note in found.warnings)
    assert set(found.frame["flag"]) == {"far outside the training data: size"}
    assert not [w for w in recwarn if w.category is NewRowsWarning]
    assert not found.score


def test_only_the_columns_that_are_used_get_notes(tasks):
    rows = shop(5).assign(code="007", sent="02/03/2024")
    assert not [
        note for note in predict(tasks, as_csv(rows)).notes if "'code'" in note or "'sent'" in note
    ]


def test_labels_give_a_score(tasks):
    rows = shop(20, 1)
    rows.loc[:2, "sold"] = rows["sold"].map({"yes": "NO", "no": "YES"})
    rows.loc[10:, "sold"] = ""
    assert "10 new rows with a label, the error is 30.0%" in predict(tasks, as_csv(rows)).score
    assert "training files" not in predict(tasks, as_csv(rows)).score
    mixed = pd.concat([rows, shop()])
    assert "10 new rows with a label, the error is 30.0%" in predict(tasks, as_csv(mixed)).score
    for unfit in (shop(), rows.assign(sold="no"), rows.assign(sold=["A", "B", "C", "no"] * 5)):
        assert "no score" in predict(tasks, as_csv(unfit)).score


def test_new_labels_are_cut_where_the_training_labels_were():
    train, new = (shop(n, n).assign(sold=lambda rows: rows["price"]) for n in (61, 30))
    tasks = tasksim.read_tasks(as_csv(train), "sold", cut="median")
    model = PriceModel(tasks[0], classes=tasks[0].classes)
    wrong = np.sum((new["price"] > 15) != (new["price"] > train["price"].median()))
    assert f"({wrong} wrong)" in predictions(model, tasks.read_rows(as_csv(new))).score


def test_the_score_is_of_the_targets_label_or_absent():
    both = shop().assign(kept=lambda rows: rows["sold"].map({"yes": "no", "no": "yes"}))
    tasks, rows = tasksim.read_tasks(as_csv(both[:40]), ["kept", "sold"]), as_csv(both[40:])
    model = PriceModel(tasks[1])
    assert "(0 wrong)" in predictions(model, tasks.read_rows(rows, target=tasks[1])).score
    assert not predictions(model, tasks.read_rows(rows)).score


def test_only_the_targets_columns_are_needed():
    files = {"a": shop().assign(extra=shop(seed=5)["size"]), "b": shop(seed=1)}
    tasks, rows = tasksim.read_tasks(files, "sold"), as_csv(shop(5, 2))
    assert len(tasks.read_rows(rows, target=tasks[1]).frame) == len(tasks.read_rows(rows).frame)
    with pytest.raises(InputError, match=r"lacks 1 column.*'extra'"):
        tasks.read_rows(rows, target=tasks[0])


def test_the_reading_options_hold_for_new_rows():
    options = {"decimal": "comma", "missing": ["-9"], "rename": {"cost": "price"}}
    train = as_csv(shop().rename(columns={"price": "cost"}), sep="|", decimal=",")
    tasks = tasksim.read_tasks(train, "sold", **options)
    rows = tasks.read_rows(b"cost|size|pack\n12,500|-9|loose\n").frame
    assert rows["price"].tolist() == [12.5]
    assert rows["size"].isna().all()


NEW = shop(10, 1).drop(columns="sold")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (as_csv(NEW.assign(size="large")), "new.csv: Column 'size' should hold numbers"),
        (b"id,price,size,pack\n1,,,\n2,,,\n", "no row has a value"),
        (as_csv(NEW.assign(a=1, b=2, c=3), header=False), "no header.*Add a first row"),
        (b"12,13,300,loose\n", "no header.*Add a first row"),
    ],
)
def test_what_is_certainly_wrong_is_refused(tasks, file, message):
    with pytest.raises(InputError, match=message):
        tasks.read_rows(file, "new.csv")


def test_a_header_after_files_without_one_gets_a_remedy():
    train = as_csv(shop(), header=False)
    with pytest.raises(InputError, match=r"has a header.*names="):
        tasksim.read_tasks(train, "last").read_rows(as_csv(NEW))
    with pytest.raises(InputError, match="begins with a header"):
        tasksim.read_tasks(train, "last", header=False).read_rows(as_csv(NEW))
    named = tasksim.read_tasks(train, "last", names=list(shop()))
    assert cells(predict(named, as_csv(NEW))) == cells(predict(named, as_csv(NEW, header=False)))
