"""Tables as CSV."""

import csv
import io

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from swarmstudy.data.spreadsheet import write_csv


@given(
    texts=st.lists(st.text(' a,"\n\r中.1', max_size=5), min_size=1, max_size=5),
    number=st.floats(allow_infinity=False),
)
def test_a_csv_reads_back_as_pythons_own_reader_sees_it(texts, number):
    texts = ["x" + text for text in texts]  # none is a formula
    table = pd.DataFrame({texts[0]: texts, "number": number, "count": 7})
    write_csv(file := io.BytesIO(), table)
    titles, *rows = csv.reader(io.StringIO(file.getvalue().decode("utf-8-sig"), newline=""))
    assert titles == [texts[0], "number", "count"]
    assert [(row[0], row[2]) for row in rows] == [(text, "7") for text in texts]
    np.testing.assert_equal(float(rows[0][1] or "nan"), number)
    assert not rows[0][1].lstrip("-").isdecimal()
