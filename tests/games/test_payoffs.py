import pytest

from hideseek.errors import InputError
from hideseek.games import tables
from hideseek.games.payoffs import read_game

PAYOFFS = [[1.5, -2, 1200], [0, 0.25, -4]]
LABELLED = ",Café,b,c\nup,1.5,-2,1200\ndown,0,0.25,-4\n"


@pytest.fixture
def read(tmp_path):
    def read(*contents, **options):
        paths = [tmp_path / f"{at}.csv" for at in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_game(*paths, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,1200\n0,.25,-4",
        "1.5, -2, 1.2e3\r\n\r\n0, 1/4, −4\r\n,,\r\n",
        "1,5;-2;1.200\r0;0,25;-4\r",
        "1,5\t-2\t1 200\n0\t0,25\t-4\n",
        '"1,5",-2,1200\n0,"0,25",-4\n',
        '$1.50,(2),"1,200"\n0,25%,-4\n',
        "# saved by NumPy\n1.5  -2 1200\n0 0.25   -4\n",
        "sep=;\n1,5;-2;1200\n0;0,25;-4\n",
        "My game; draft 2,,\n\n1.5,-2,1200\n0,0.25,-4\n",
        "Title\n,,a,b,c\n,x,1.5,-2,1200\n,y,0,0.25,-4\n",
        "a,b,c\n1.5,-2,1200\n0,0.25,-4\n",
        "x,1.5,-2,1200\ny,0,0.25,-4\n",
        "a,b,c\nx,1.5,-2,1200\ny,0,0.25,-4\n",
        ",0,1,2\n0,1.5,-2,1200\n1,0,0.25,-4\n",
        "update,10,20,30\n10,1.5,-2,1200\n20,0,0.25,-4\n",
        ",10,20,final\n10,1.5,-2,1200\nfinal,0,0.25,-4\n",
        "hiders,update 0,update 120,random\nupdate 0,1.5,-2,1200\nupdate 120,0,0.25,-4\n",
    ],
)
def test_every_way_of_saving_gives_the_same_payoffs(read, text):
    assert read(text).row_payoffs.tolist() == PAYOFFS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_labels_survive_excels_encodings(read, encoding):
    game = read(LABELLED.encode(encoding))
    assert game.row_payoffs.tolist() == (-game.column_payoffs).tolist() == PAYOFFS
    assert (game.row_labels, game.column_labels) == (["up", "down"], ["Café", "b", "c"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2\n3\n", "Row 2.*same length"),
        ("1\n2,3\n", "Row 1.*same length"),
        ("NaN,NaN\n1,2\n", "'NaN'"),
        ("nan,1\nnan,2\n", "'nan'"),
        ("1,1e999\n", "not a finite number"),
        ("1,,2\n3,4,5\n", "empty cell in column 2"),
        (",1\n2,3\n", "empty cell in column 1"),
        ("x,1\n2,3\n", "'x'"),
        (",a,b\nx,,\ny,1,2\n", "'x' has no payoffs"),
        (",a,b,c\nx,1,2\ny,3,4\n", "header has 4 cells"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "decimal commas"),
        ('"(3, 3)","(0, 5)"\n"(5, 0)","(1, 1)"\n', "a file of their own"),
        ("x,1,2\nTotal,1,2\ny,0,0\nTotal,1,2\n", "summary"),
        ("1,234;5\n6;7\n", "1234 or 1.234"),
        ("1.234;5\n6;7\n", "1.234 or 1234"),
        ("1,5;2.5\n", "mix decimal points"),
        ("0,1\n3,-1\n-2,1\n", "--labels columns"),
        ("step,a,b\n100,3,-1\n200,-2,1\n", "--labels both"),
        ("name,1,2\nx,3,-1\ny,-2,1\n", "--labels both"),
        ("a,b\n", "no numbers"),
        ("\n", "empty"),
        (b"PK\x03\x04", "workbook"),
        pytest.param("1\n" * 2000, "too large", id="long"),
    ],
)
def test_a_broken_or_ambiguous_file_names_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_the_labels_option_settles_a_doubt(read):
    text = "0,1\n3,-1\n-2,1\n"
    assert read(text, labels="columns").row_payoffs.tolist() == [[3, -1], [-2, 1]]
    assert read(text, labels="none").row_payoffs.shape == (3, 2)


def test_two_files_are_matched_by_label(read):
    shuffled = ",c,Café,b\ndown,-4,0,0.25\nup,1200,1.5,-2\n"
    assert read(LABELLED, shuffled).column_payoffs.tolist() == PAYOFFS
    with pytest.raises(InputError, match="row labels differ"):
        read(",l,r\nu,1,2\nd,3,4\n", ",u,d\nl,1,2\nr,3,4\n")


def test_an_oversized_file_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(tables, "MOST_BYTES", 10)
    with pytest.raises(InputError, match="too large"):
        read(LABELLED)


@pytest.mark.parametrize("text", ["3,3;0,5\n5,0;1,1", ";c;d\nc;(1,1);(0,3)\nd;(3,0);(2,2)"])
def test_pairs_of_payoffs_are_not_read_as_decimals(read, text):
    with pytest.raises(InputError, match="one payoff or a pair"):
        read(text)


def test_decimal_commas_that_cannot_be_pairs_are_read(read):
    assert read("3,3;-0,5\n5,0;1,1").row_payoffs[0, 1] == -0.5
    assert read("3,3;0,5\n5,0;1,1", "3,3;5,0\n0,5;1,1").column_payoffs[1, 0] == 0.5
