import csv

import numpy as np
import pytest

import sottovoce as sv

CLEAN = "time,lip_width,lip_height\n0,34.5,0.25\n0.04,35,1.5\n0.08,36.25,7\n"
ROWS = [[0, 34.5, 0.25], [0.04, 35, 1.5], [0.08, 36.25, 7]]


def rows_of(track):
    return np.column_stack([track.time, track.width, track.height])


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        path = tmp_path / "Lèvres 1.CSV"
        path.write_bytes(text.encode(encoding))
        return rows_of(sv.read_lips(path, **options))

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").upper(),
        "Take 3; width and height\n\n" + CLEAN.replace("\n", "\n,,\n"),
        ' Time (s) ,"Lip Width [px]", Lip Height\n0,"34,5","0,25"\n0.04, 35 ,1.5\n8E-2,36.25,7',
        "height,note,time_ms,width\n7,é,80,36.25\n0.25,,0,34.5\n1.5,ok,40,35\n",
        "# t width height\n0 34.5 0.25\n0.04 35 1.5\n0.08 36.25 7\n",
        CLEAN + "0.12,,\n0.16,NaN,NaN\n0.2,#N/A,#N/A\n0.24,0,0\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_tables_as_people_save_them(read, text, encoding):
    np.testing.assert_array_equal(read(text, encoding), ROWS)


@pytest.mark.parametrize(
    ("rows", "milliseconds"),
    [
        ("960;34.5;1 1,000;35.125;1 1,040,000;36;1", [960, 1000, 1_040_000]),
        ("960;34,5;1 1.000;35,125;1 1.040,5;36;1", [960, 1000, 1040.5]),
        ("0,5;34.5;1 1,125;35.125;1 2;36;1", [0.5, 1.125, 2]),
    ],
)
def test_thousands_and_decimals_are_told_apart_by_the_other_cells(read, rows, milliseconds):
    time, width, _ = read("time_ms;width;height\n" + rows.replace(" ", "\n")).T
    np.testing.assert_allclose(1000 * time, milliseconds)
    np.testing.assert_array_equal(width, [34.5, 35.125, 36])


def test_a_spreadsheets_milliseconds(shared):
    assert sv.read_lips(shared / "faults/thousands.csv").time[-1] == 2.96


@pytest.mark.parametrize("seed", range(10))
def test_a_saved_track_reads_back(tmp_path, seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 200)
    sizes = rng.uniform(0.01, 1, (2, count)) * 10 ** rng.uniform(-4, 4)
    track = sv.LipTrack(np.cumsum(rng.uniform(0.01, 99, count)), *sizes)
    track.save(tmp_path / "t.csv")
    np.testing.assert_allclose(rows_of(sv.read_lips(tmp_path / "t.csv")), rows_of(track), rtol=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,34,1\n0.04,35,2\n", "no header row that names time, width and height"),
        ("time,width,height\n", "no frames"),
        ("time,width,height\n0,,\n1,,\n", "No face was found"),
        (CLEAN + "0.12,wide,1\n", "line 5: 'wide' under width is not a number"),
        ("time_ms;width;height\n960;3;1\n1,000;3;1\n", "line 3: '1,000' under .* thousands or"),
        ("time_ms;width;height\n960;3;1\n1.000;3;1\n", "thousands or decimals"),
        (CLEAN + "0.04,30,1\n", "line 5 repeats"),
        (CLEAN + ",30,1\n", "line 5 has no time"),
        (CLEAN + "0.12,30,-1\n", "line 5 has a negative"),
        (CLEAN + "0.12,inf,1\n", "must be finite"),
        ("time,width,lip_width,height\n0,1,2,3\n", "two columns for 'width'"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def openface(frames):
    """`frames` are (face, time, success, width, height). Millimetres come first, to mislead."""
    marks = [f"{axis}_{number}" for axis in "XYxy" for number in (60, 62, 64, 66)]
    lines = [["frame", "face_id", "timestamp", "success", *marks]]
    for face, time, success, width, height in frames:
        lines.append([1, face, time, success, *range(8), 0, 5, width, 5, 9, 9, 9, 9 + height])
    return "\n".join(", ".join(map(str, line)) for line in lines)


def test_openface_faces_and_failed_frames(read):
    frames = [
        (face, time, 1, width + face, height) for time, width, height in ROWS for face in (0, 3)
    ]
    text = openface([*frames, (0, 0.06, 0, 99, 99)])
    np.testing.assert_array_equal(read(text, face=0), ROWS)
    np.testing.assert_array_equal(read(text, face=3), np.add(ROWS, [0, 3, 0]))
    with pytest.raises(ValueError, match=r"2 faces\. Choose one of 0, 3 with --face"):
        read(text)
    with pytest.raises(ValueError, match="no face 1"):
        read(text, face=1)


@pytest.mark.parametrize("name", ["exploface_video2.csv", "facsvatar_demo.csv"])
def test_real_openface_output(shared, name):
    path = shared / "data/lips/openface" / name
    with path.open() as file:
        rows = [row for row in csv.DictReader(file, skipinitialspace=True) if row["success"] == "1"]
    at = {
        n: np.array([[row[f"x_{n}"], row[f"y_{n}"]] for row in rows], float)
        for n in (60, 62, 64, 66)
    }
    track = sv.read_lips(path)
    np.testing.assert_allclose(track.width, np.linalg.norm(at[60] - at[64], axis=1))
    np.testing.assert_allclose(track.height, np.linalg.norm(at[62] - at[66], axis=1))


def test_short_gaps_are_bridged_and_long_ones_left_out():
    time = np.arange(50) / 25
    height = time.copy()
    height[5:8] = height[20:35] = np.nan
    heights = sv.LipTrack(time, np.ones(50), height).at([-1, 0.25, 0.77, 1, 1.5, 1.97, 2.5])[:, 1]
    np.testing.assert_allclose(heights, [np.nan, 0.25, 0.77, np.nan, 1.5, 1.96, np.nan])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([0, 1], [1, 1], [1]), "one value a frame"),
        (([0, 0], [1, 1], [1, 1]), "must rise"),
        (([0, np.nan], [1, 1], [1, 1]), "nan at frame 1"),
        (([0, 1], [1, np.nan], [1, 1]), "two frames with a face"),
    ],
)
def test_bad_tracks_are_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        sv.LipTrack(*columns)
