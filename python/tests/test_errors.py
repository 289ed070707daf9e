"""The parts of an error's message, as attributes."""

import pickle

import pytest

import starbit


def parts_of(error):
    return error.cause, error.remedy, error.position


def test_an_error_has_its_cause_remedy_and_position(star):
    with pytest.raises(starbit.ProgrammingError) as caught:
        star.execute("SELECT 1;\nSELECT 'é', qtty FROM sale")
    expected = ("there is no column qtty", "did you mean qty?", (2, 13))
    assert parts_of(caught.value) == expected
    assert parts_of(pickle.loads(pickle.dumps(caught.value))) == expected


def test_a_part_that_an_error_lacks_is_none(star):
    with pytest.raises(starbit.IntegrityError) as caught:
        star.execute("INSERT INTO shop VALUES (1, 'Rome')")
    assert parts_of(caught.value) == (str(caught.value), None, None)

    star.close()
    with pytest.raises(starbit.InterfaceError) as closed:
        star.execute("SELECT 1")
    assert parts_of(closed.value) == (None, None, None)


def test_a_load_error_names_the_keyword_that_settles_it(db, tmp_path):
    file = tmp_path / "days.csv"
    file.write_text("id,day\n1,03/04/2024\n")
    with pytest.raises(starbit.ProgrammingError, match=r"set the option date_order to dmy or mdy$"):
        db.load("t", file)
    assert db.load("t", file, date_order="dmy") == 1


def test_an_error_has_its_kind(star):
    kinds = []
    for sql in ("SELEC 1", "SELECT nothing", "INSERT INTO shop SELECT * FROM shop"):
        with pytest.raises(starbit.Error) as caught:
            star.execute(sql)
        kinds.append(caught.value.kind)
    assert kinds == ["syntax", None, "constraint"]
