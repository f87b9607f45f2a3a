import pytest

from sottovoce.io.tables import read_table

CLEAN = [{"scene": "a b", "snr": "5"}, {"scene": "=é", "snr": ""}]


@pytest.mark.parametrize(
    "text",
    [
        "scene,snr\na b,5\n=é,\n",
        "scene;snr\r\na b;5\r\n=é\r\n",
        "Scene\t SNR \t\ra b \t5\t\r\t\t\r=é\t\t",
        'My scenes, take 2\n\n"scene","snr"\n"a b",5\n\n"scene","snr"\n=é,\n',
        '# scene snr\n"a b"  5\n=é\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_every_spelling_gives_the_same_cells(tmp_path, text, encoding):
    (tmp_path / "t").write_bytes(text.encode(encoding))
    assert [row.cells for row in read_table(tmp_path / "t", ["scene"])] == CLEAN


def test_one_column_keeps_spaces_and_line_numbers(tmp_path):
    (tmp_path / "t").write_text("title\nscene\n\nmy take\n")
    assert read_table(tmp_path / "t", ["scene"]) == [(4, {"scene": "my take"})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no header row that names scene"),
        (bytes(range(256)) * 999, "not text in UTF-8"),
        (b"scene,Scene\na,b\n", "two columns for 'scene'"),
        (b"scene,snr\na,1,5\n", "line 2: more cells"),
        (b'scene,snr\n"a' + b"x" * 200_000, "line 2: field larger"),
    ],
    ids=range(5),
)
def test_refusals_name_the_cause(tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "t", ["scene"])
