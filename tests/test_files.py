"""Files as people save them, files that lie, and runs that are cut short."""

import os
import resource
import signal
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from conftest import COMMAND, ROOT

COPY = ROOT / "examples/copy/design.toml"
GRAY = np.random.default_rng(1).integers(0, 256, (11, 13), dtype=np.uint8)


def run(folder, source, design=COPY, *flags, **options):
    command = [COMMAND, "run", design, "--in", f"src={source}", "--out", "dst=out.npy", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def png(width, height, rows, interlace=0):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, interlace)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + data) + chunk(b"IEND")


def interlaced(path):
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    path.write_bytes(png(13, 11, [row for y, x, dy, dx in passes for row in GRAY[y::dy, x::dx]], interlace=1))


def npy(version):
    def save(path):
        with path.open("wb") as file:
            np.lib.format.write_array(file, GRAY, version=(version, 0))

    return save


SAME_PICTURE = {
    "one.npy": npy(1),
    "two.npy": npy(2),
    "three.NPY": npy(3),
    "upper.PNG": Image.fromarray(GRAY).save,
    "interlaced.png": interlaced,
    "deep.png": Image.fromarray(GRAY.astype(np.uint16) * 257).save,
} | {f"{mode}.png": Image.fromarray(GRAY).convert(mode).save for mode in ["P", "LA", "RGB", "RGBA"]}


@pytest.mark.parametrize("name", SAME_PICTURE)
def test_the_same_picture_gives_the_same_result(name, tmp_path):
    SAME_PICTURE[name](tmp_path / name)
    run(tmp_path, name, check=True)
    assert np.array_equal(np.load(tmp_path / "out.npy"), GRAY)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["phone.jpg", "early.png", "late.png"])
def test_a_photograph_is_turned_upright(name, orientation, tmp_path):
    path, exif = tmp_path / name, Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(GRAY).save(path, exif=exif)
    if name == "late.png":
        data = path.read_bytes()
        start, pixels, end = (data.index(chunk) - 4 for chunk in [b"eXIf", b"IDAT", b"IEND"])
        path.write_bytes(data[:start] + data[pixels:end] + data[start:pixels] + data[end:])
    run(tmp_path, name, check=True)
    found, upright = np.load(tmp_path / "out.npy"), np.array(ImageOps.exif_transpose(Image.open(path)), int)
    assert found.shape == upright.shape == (GRAY.T if orientation > 4 else GRAY).shape
    # Two JPEG decoders may round differently.
    assert abs(found - upright).max() <= (1 if name == "phone.jpg" else 0)


def test_a_mask_is_zeros_and_ones(tilewright):
    assert np.array_equal(tilewright.run(COPY, "dst", src=GRAY > 100), (GRAY > 100).astype(np.uint8))


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (GRAY.astype(np.uint16) * 256, "samples of 16 bits"),
        (np.dstack([GRAY, GRAY]), "transparent pixels"),
        (np.dstack([GRAY, GRAY, ~GRAY]), "in colour"),
    ],
)
def test_a_conversion_that_would_lose_data_is_refused(pixels, cause, tmp_path):
    Image.fromarray(pixels).save(tmp_path / "in.png")
    assert cause in run(tmp_path, "in.png").stderr
    assert not (tmp_path / "out.npy").exists()


@pytest.mark.parametrize("name", ["half.png", "half.jpg", "half.npy"])
def test_half_a_file_is_refused(name, camera, tmp_path):
    path = tmp_path / name
    np.save(path, camera) if name.endswith("npy") else Image.fromarray(camera).save(path)
    os.truncate(path, path.stat().st_size // 2)
    assert run(tmp_path, name).stderr.startswith(f"error: {name}: ")


def limited():
    # The limit is on the process's own time, so a busy machine does not trip it.
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def test_enormous_claims_are_refused_in_a_second_and_a_gigabyte(tmp_path):
    (tmp_path / "wide.png").write_bytes(png(40_000, 40_000, GRAY))
    Image.fromarray(GRAY).save(tmp_path / "wide.jpg")
    jpeg = (tmp_path / "wide.jpg").read_bytes()
    (tmp_path / "wide.jpg").write_bytes(jpeg.replace(struct.pack(">HH", 11, 13), struct.pack(">HH", 30_000, 30_000), 1))
    with (tmp_path / "wide.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": True, "shape": (1 << 40, 1 << 20)})
    (tmp_path / "long.npy").write_bytes(b"\x93NUMPY\x02\0\xff\xff\xff\xff{")
    (tmp_path / "wide.raw").write_bytes(b"1234")
    for name in ["wide.png", "wide.jpg", "wide.npy", "long.npy", "wide.raw"]:
        result = run(tmp_path, name, COPY, *["--shape=x=4000000000,y=4000000000"][: "raw" in name], preexec_fn=limited)
        assert (result.returncode, result.stderr.split(": ")[:2]) == (1, ["error", name])

    for old, new, key in [
        ("x = 64", "x = 4000000000", "tiling.tile.x"),
        ("x = 64, y = 64", "x = 16000000, y = 16000000", "input.src"),
        ("[input.src]", "[input.src]\nchannels = 4000000000", "input.src.channels"),
        ("[input.src]", "[input.src]\nhalo = 4000000000", "input.src.halo"),
    ]:
        assert old in COPY.read_text()
        (tmp_path / "d.toml").write_text(COPY.read_text().replace(old, new))
        result = run(tmp_path, "wide.raw", "d.toml", preexec_fn=limited)
        assert (result.returncode, key in result.stderr) == (1, True), result.stderr


COPIES = "kernel.builtin = 'copy'\ninput.src.element = 'u8'\noutput.dst.element = 'u8'"
FILLS = "kernel.builtin = 'instant'\noutput.dst = { element = 'u8', init = 1 }"
GROWS = "kernel.builtin = 'instant'\ninput.src.element = 'u8'\noutput.dst = { element = 'u8', scale.y = 1024 }"
LARGE = "--shape x=40000,y=40000"


@pytest.mark.parametrize("address_width", [32, 64])
@pytest.mark.parametrize(
    ("operands", "arguments"),
    [
        (COPIES, f"run --in src=sparse.raw --out dst=out.npy {LARGE}"),
        (COPIES, "run --in src=sparse.npy --out dst=out.npy"),
        (COPIES, "predict --in src=sparse.npy"),
        (COPIES, f"verify {LARGE}"),
        (COPIES, f"tune {LARGE}"),
        (FILLS, f"run --out dst=out.npy {LARGE}"),
        (GROWS, "run --in src=small.npy --out dst=out.npy"),
    ],
)
def test_a_job_that_is_too_large_for_memory_gets_a_message(operands, arguments, address_width, tmp_path):
    head = f"name = 'huge'\nbus.address_width = {address_width}\ntiling.tile = {{ x = 8, y = 1 }}\n"
    (tmp_path / "d.toml").write_text(head + operands)
    np.save(tmp_path / "small.npy", np.zeros((1200, 1200), np.uint8))
    np.lib.format.open_memmap(tmp_path / "sparse.npy", "w+", np.uint8, (40_000, 40_000))
    np.memmap(tmp_path / "sparse.raw", np.uint8, "w+", shape=(40_000, 40_000))

    def two_gigabytes():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    command = [COMMAND, *arguments.split(), "d.toml"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=two_gigabytes)
    assert (result.returncode, "too large for this machine" in result.stderr) == (1, True), result.stderr


def test_a_killed_build_and_a_killed_run_harm_nothing(tmp_path):
    """First a compiler kills the command as it links. Then a limit on files kills it as it writes its result."""
    np.save(tmp_path / "in.npy", GRAY)
    (tmp_path / "out.npy").write_text("precious")
    (tmp_path / "d.toml").write_text(COPY.read_text().replace('name = "', f'name = "n{os.urandom(4).hex()}', 1))
    (tmp_path / "bin").mkdir()
    compiler = tmp_path / "bin/c++"
    compiler.write_text(
        '#!/bin/sh\ncase "$*" in *-shared*) echo half >dut.so; kill -9 $PPID; exit;; esac\nexec c++ "$@"\n'
    )
    compiler.chmod(0o755)
    killed = run(tmp_path, "in.npy", "d.toml", env=os.environ | {"CXX": str(compiler)})
    assert (killed.returncode, (tmp_path / "out.npy").read_text()) == (-signal.SIGKILL, "precious")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    run(tmp_path, "in.npy", "d.toml", check=True)
    assert np.array_equal(np.load(tmp_path / "out.npy"), GRAY)
    np.save(tmp_path / "in.npy", ~GRAY)
    assert run(tmp_path, "in.npy", "d.toml", preexec_fn=little_room).returncode == -signal.SIGXFSZ
    assert np.array_equal(np.load(tmp_path / "out.npy"), GRAY)
