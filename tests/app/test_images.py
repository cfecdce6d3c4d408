"""Images in each format, as a dataset."""

import shutil
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from conftest import call, config, report

LABELS = np.random.default_rng(1).integers(0, 2, (5, 21, 35))


def as_read(file, more=""):
    """The values of a file, on a grid that takes its count from it."""
    source = f"{{file: {file}, centering: nodes{more}}}"
    call("run", config(f"sources: {{density: {source}}}\noutput: {{volume: density}}"), "-q")
    with h5py.File("problem.h5") as result:
        return result["density"][()]


def write_tiff(array, name="image.tif", **options):
    tifffile.imwrite(name, array, photometric="minisblack", **options)
    return name


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("?", {}),
        ("u1", {"imagej": True}),
        ("u2", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ("u1", {"truncate": True}),
        ("i2", {"byteorder": ">", "rowsperstrip": 4}),
        ("u2", {"compression": "zlib", "predictor": True, "tile": (16, 16)}),
        ("u4", {"bigtiff": True}),
        ("i4", {"bigtiff": True, "byteorder": ">", "compression": "zlib"}),
        ("f4", {"byteorder": ">", "tile": (16, 32)}),
        ("f8", {}),
    ],
)
def test_a_tiff_stack(kind, options):
    values = (
        LABELS if kind == "?" else 100 * LABELS + np.arange(35) - 50 * (kind[0] != "u")
    ).astype(kind)
    np.testing.assert_allclose(as_read(write_tiff(values, "Rock.TIFF", **options)), values, 1e-13)


@pytest.mark.skipif(not shutil.which("tiffcp"), reason="it needs libtiff's tools")
@pytest.mark.parametrize(
    ("kind", "words"),
    [("u1", "-c lzw"), ("u2", "-c packbits -B"), ("?", "-c g4"), ("?", "-t -w 16 -l 16")],
)
def test_a_tiff_stack_that_libtiff_has_packed(kind, words):
    subprocess.run(
        ["tiffcp", *words.split(), write_tiff(LABELS.astype(kind)), "packed.tif"], check=True
    )
    np.testing.assert_allclose(as_read("packed.tif"), LABELS, 1e-13)


@pytest.mark.parametrize("kind", ["?", "i1", ">u2", "i8", "f2", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_a_npy_file(kind, order):
    np.save("image.npy", LABELS.astype(kind, order=order))
    np.testing.assert_allclose(as_read("image.npy"), LABELS, 1e-13)


def test_a_raw_file():
    (300 * LABELS).astype(">u2").tofile("image.raw")
    more = ", shape: [35, 21, 5], type: uint16, byte_order: big"
    np.testing.assert_allclose(as_read("image.raw", more), 300 * LABELS, 1e-13)


def test_every_format_gives_one_answer():
    labels = LABELS.astype(np.uint8)
    np.save("image.npy", labels)
    labels.tofile("image.raw")
    with h5py.File("image.h5", "w") as file:
        file["labels"] = labels
    expected = report("effective", write_tiff(labels))
    assert expected["voxels"] == [35, 21, 5]
    for words in (
        ["image.npy"],
        ["image.h5"],
        ["image.raw", "--shape", "35,21,5", "--type", "uint8"],
    ):
        assert report("effective", *words) == expected


def test_an_image_gives_its_config_a_grid_of_voxels():
    text = "permittivity: {file: image.tif, values: {0: 1, 1..255: 2}}\nboundary: {x_max: 1}\n"
    write_tiff(LABELS.astype(np.uint8))
    assert report("run", config(text))["nodes"] == [36, 22, 6]
    assert report("run", "problem.yaml", "--resume", "problem.h5")["status"] == "converged"
    assert report("check", config(text + "grid: {spacing: 2}"))["size"] == [70, 42, 10]
    write_tiff(LABELS[0].astype(np.uint8))
    assert report("run", config(text))["nodes"] == [36, 22, 1]


def cut_short(name, kept=0.7):
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: int(kept * len(whole))])
    return name


def saved(array, header=None):
    np.save("image.npy", array)
    if header:
        whole = Path("image.npy").read_bytes()
        Path("image.npy").write_bytes(whole.replace(*header))
    return "image.npy"


def tiff_that_claims(side, **options):
    with tifffile.TiffFile(write_tiff(np.zeros((9, 9), np.uint8), **options)) as tiff:
        places = [
            tiff.pages[0].tags[name].valueoffset
            for name in ("ImageWidth", "ImageLength", "RowsPerStrip")
        ]
    with open("image.tif", "r+b") as file:
        for place in places:
            file.seek(place)
            file.write(struct.pack("<I", side))
    return "image.tif"


def colour(**options):
    tifffile.imwrite("image.tif", np.zeros(options.pop("shape"), np.uint8), **options)
    return "image.tif"


BYTES = LABELS.astype(np.uint8)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: colour(shape=(5, 6, 3), photometric="rgb"), "colour image"),
        (lambda: colour(shape=(5, 2, 6, 7), imagej=True, metadata={"axes": "ZCYX"}), "channels"),
        (lambda: saved(np.zeros((4, 5, 6, 3))), "colour"),
        (lambda: cut_short(write_tiff(BYTES)), "cut short"),
        (lambda: cut_short(write_tiff(BYTES, compression="zlib")), "cut short"),
        (lambda: cut_short(write_tiff(BYTES, imagej=True, truncate=True)), "cut short"),
        (lambda: cut_short(saved(BYTES)), "cut short"),
        (lambda: cut_short(saved(BYTES), 0), "empty"),
        (lambda: saved(BYTES, (b"(5, 21, 35), }      ", b"(99999,99999,99999)}")), "cut short"),
        (lambda: tiff_that_claims(60_000), "cut short"),
        (lambda: tiff_that_claims(60_000, compression="zlib"), "cut short|memory"),
        (lambda: tiff_that_claims(9_000_000, compression="zlib"), "does not fit the memory"),
        (lambda: saved(np.array([["a"]])), "integers or real numbers"),
        (lambda: saved(np.full((2, 2), np.nan)), "NaN"),
        (lambda: saved(np.zeros(5)), "not that of an image"),
        (lambda: shutil.copy(saved(BYTES), "image.raw"), "needs 'shape' and 'type'"),
        (lambda: shutil.copy(saved(BYTES), "image.tif"), "no TIFF file"),
        (lambda: shutil.copy(saved(BYTES), "image.png"), ".tif, .npy or .raw"),
        (lambda: "absent.tif", "No such file"),
    ],
)
def test_a_bad_file_is_refused_with_a_remedy(make, cause):
    complaint = call("effective", make(), code=2).stderr
    assert any(words in complaint for words in cause.split("|")), complaint
    assert len(complaint.splitlines()) == 2 and "hint:" in complaint
