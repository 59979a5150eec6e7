from cad.reports.tables import Table, write_tables

TABLE = Table(
    "50% & more",
    ("Image", "False positives per normal image"),
    [["[a]_1 <b>", "0.2 ± 0.1"], ["\\input{x}", "3"]],
    "* A note.",
)


def test_latex_gets_every_sign_as_text_and_long_headings_in_lines(tmp_path):
    source = write_tables(tmp_path / "t", [TABLE])[1].read_text("utf-8").splitlines()
    assert r"\caption{50\% \& more.}" in source
    assert r"\par\smallskip\parbox{\linewidth}{{*} A note.}" in source
    assert (
        r"\shortstack[l]{Image} & \shortstack[r]{False \\ positives \\ per normal \\ image} \\"
        in source
    )
    assert r"{[}a]\_1 \textless{}b\textgreater{} & 0.2 $\pm$ 0.1 \\" in source
    assert r"\textbackslash{}input\{x\} & 3 \\" in source


def test_the_page_holds_a_real_table(tmp_path, open_page):
    page = open_page(write_tables(tmp_path / "t", [TABLE])[0])
    rows = [row.split("\t") for row in page.locator("tr").all_inner_texts()]
    assert rows == [list(TABLE.header), *TABLE.rows]
