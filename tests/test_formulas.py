"""Formulas mean what Python means. Random programs run on the emitted Verilog, and Python runs the same text."""

import ast
import itertools
import json
import math
import os
import random
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from conftest import refusal

PROGRAMS = int(os.environ.get("FORMULA_PROGRAMS", "6"))
PADDINGS = ["constant", "edge", "reflect"]


class Tensor:
    """An array of Python's own integers, which is read as `numpy.pad` would pad it."""

    REACH = 8

    def __init__(self, array, rank, padding, value):
        widths = [(self.REACH, self.REACH)] * rank + [(0, 0)] * (array.ndim - rank)
        places = np.arange(array.size).reshape(array.shape)
        places = (
            np.pad(places, widths, constant_values=-1) if padding == "constant" else np.pad(places, widths, padding)
        )
        self.array, self.rank, self.padded = array, rank, np.array([*map(int, array.flat), value], object)[places]

    def __getitem__(self, index):
        index = index if isinstance(index, tuple) else (index,)
        found = self.padded[(*(at + self.REACH for at in index[: self.rank]), *index[self.rank :])]
        return found if isinstance(found, int) else list(found)


def evaluate(text, axes, shape_of, names, border_of):
    """Runs each statement for every element. `names` has the inputs and the parameters."""
    names = names | {"isqrt": math.isqrt, "clamp": lambda value, low, high: min(max(value, low), high)}
    for statement in ast.parse(text).body:
        (target,), formula = statement.targets, compile(ast.Expression(statement.value), "formulas", "eval")
        if isinstance(target, ast.Name):
            names[target.id] = eval(formula, names)
            continue
        indices = [index.id for index in getattr(target.slice, "elts", [target.slice])]
        own_axes, shape = [index for index in indices if index in axes], shape_of(target.value.id)
        names["size"] = SimpleNamespace(**dict(zip(own_axes, shape, strict=True)))
        sizes = [*shape, 2][: len(indices)]
        places = itertools.product(*map(range, sizes))
        values = np.array([eval(formula, names | dict(zip(indices, at, strict=True))) for at in places], object)
        names[target.value.id] = Tensor(
            values.reshape(*sizes, *values.shape[1:]), len(own_axes), *border_of[target.value.id]
        )
    return names


class RandomProgram:
    """Each operator is given operands that it accepts, so most programs are legal."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.axes = [["y", "x"], ["y", "x"], ["z", "y", "x"], ["x"]][seed % 4]
        self.channels = {"a": 0, "b": 2, "g": 2, "h": 0}
        self.borders = {name: (rng.choice(PADDINGS), rng.randrange(100)) for name in "abstugh"}
        self.borders |= dict.fromkeys(["wide", "byte", "spread"], self.borders["g"])
        # For each tensor and axis, the elements of `a` for one of its own. In one program of three, they are all 1.
        ladders = [rng.choice([[1, 2], [1, 2], [1, 3], [1, 2, 4], [1]]) if seed % 3 else [1] for _ in self.axes]
        self.periods = {name: [rng.choice(ladder) for ladder in ladders] for name in self.borders}
        self.periods |= {"a": [1] * len(ladders), "spread": [1] * len(ladders)}
        # The input `g` lacks some axes, and so does the stage `h`, which reads it.
        fewer = rng.sample(self.axes, rng.randint(1, max(len(self.axes) - 1, 1)))
        self.axes_of = dict.fromkeys(self.borders, self.axes)
        self.axes_of |= dict.fromkeys("gh", [axis for axis in self.axes if axis in fewer])
        self.periods["h"] = self.periods["g"]
        self.operators = list(self.FORMS)
        rng.shuffle(self.operators)
        at = ", ".join(self.axes)
        lines = [f"table = {[rng.randint(-300, 300) for _ in range(rng.choice([5, 70]))]}"]
        self.stage = "h"
        lines.append(f"h[{', '.join(self.axes_of['h'])}] = {self.read('g')} - {self.read('g')} // 2")
        for name, indices, channels in [("s", at, 0), ("t", at, 2), ("u", f"{at}, c", 2)]:
            self.stage = name
            value = {"s": "{} + A", "t": "({}, {} - A)", "u": self.read("t", "c") + " + {} + A"}[name]
            value = value.replace("A", self.read("a"))
            lines.append(f"{name}[{indices}] = " + value.format(self.bounded(), self.bounded()))
            self.channels[name] = channels
        self.stage = "wide"
        lines.append(f"wide[{at}] = ({self.term(2)}) + {' + '.join(map(self.read, 'suah'))} + p")
        self.stage = "byte"
        lines.append(f"byte[{at}] = ({self.term(2)} ^ {' ^ '.join(map(self.read, 'bua'))} ^ q) & 255")
        # Nothing but its upsampling gives this a size.
        self.stage = "spread"
        lines.append(f"spread[{at}] = {self.read('s')} + loaded[2, -1]")
        self.text = "\n".join(lines)

    FORMS = (
        *(f"{{a}} {operator} {{b}}" for operator in ["+", "-", "*", "&", "|", "^", "<", "<=", "==", "!=", ">=", ">"]),
        *("{a} and {b}", "{a} or {b}", "not {a}", "-{a}", "~{a}", "{a} ** 2", "{a} * {k}", "{a} // {k}", "{a} % {k}"),
        *("{a} // {b} if {b} else {k}", "{a} % {b} if {b} != 0 else 0", "{a} << ({b} & 3)", "{a} >> ({b} & 15)"),
        *("{a} << 3", "{a} >> 2", "{a} if {b} > {k} else {c}", "{a} - {b} if {a} > {b} else 0", "{k} < {a} <= {b}"),
        *("abs({a})", "min({a}, {b})", "max({a}, {b}, {c})", "isqrt(abs({a}))", "clamp({a}, -{j}, {b})"),
        *("sorted([{a}, {b}, {c}])[1]", "table[{a} % len(table)]", "[{a}, {b}, {c}][{d} % 3 - 3]", "any([{a}, {b}])"),
        *("loaded[{a} % 3, {b} % 40 - 20]", "loaded[1][{a} & 15]", "{a} * loaded[0, 7]"),
        "sum(w * v for w, v in zip([{k}, {j}, -{k}], [{a}, {b}, {c}]) if w)",
    )

    def shape(self, name, extent):
        if name == "spread":
            return [size * period for size, period in zip(self.shape("s", extent), self.periods["s"], strict=True)]
        sizes = zip(self.axes, extent, self.periods[name], strict=True)
        return [-(-int(size) // period) for axis, size, period in sizes if axis in self.axes_of[name]]

    def index(self, axis, own, other):
        reach = 1 if len(self.axes) == 3 else 3
        i, j = (self.rng.choice([0, 1, -1, self.rng.randint(-reach, reach)]) for _ in range(2))
        if own != other:
            return f"{own // other} * {axis} + {i}" if own > other else f"({axis} + {i}) // {other // own} + {j}"
        return self.rng.choice([f"{axis} + {i}"] * 12 + [f"{axis} ^ 1", f"{axis} // 2 * 2 + {i}"])

    def read(self, name, channel=None):
        axes = zip(self.axes, self.periods[self.stage], self.periods[name], strict=True)
        indices = [self.index(axis, own, other) for axis, own, other in axes if axis in self.axes_of[name]]
        channel = [channel or str(self.rng.randrange(2))] if channel or self.channels[name] else []
        return f"{name}[{', '.join([*indices, *channel])}]"

    def term(self, depth):
        rng = self.rng
        if depth == 0:
            axis = rng.choice(self.axes)
            others = ["p", "q", f"({axis} & 63)", f"min(size.{axis}, 50)", f"({rng.randint(-9, 99)})"]
            return self.read(rng.choice(list(self.channels))) if rng.random() < 0.8 else rng.choice(others)
        # Taking the forms in turn gives each program most of them.
        self.operators.append(self.operators.pop(0))
        form = self.operators[-1]
        operands = {name: self.term(depth - 1) for name in "abcd" if f"{{{name}}}" in form}
        factor = rng.choice([-16, -7, -1, 1, 2, 3, 10, 45, 255])
        return "(" + form.format(**operands, k=f"({factor})", j=rng.randrange(200)) + ")"

    def bounded(self):
        return f"clamp({self.term(2)}, -2000, 2000)" if self.rng.random() < 0.3 else f"(({self.term(2)} & 4095) - 999)"

    def design(self):
        rng = self.rng
        tile = ", ".join(f"{axis} = {rng.randint(1, 12)}" for axis in reversed(self.axes))
        tiling = f"tile = {{ {tile} }}" if rng.random() < 0.3 else f"axes = {self.axes[::-1]}"
        border = {name: f"padding = '{padding}', value = {value}" for name, (padding, value) in self.borders.items()}
        return f"""name = 'mine'
            bus.data_width = {rng.choice([32, 64, 128, 128, 256])}
            tiling.{tiling}
            input.g = {{ element = 'u8', channels = 2, {border["g"]} }}
            input.a = {{ element = 'u8', {border["a"]} }}
            input.b = {{ element = 'i16', channels = 2, {border["b"]} }}
            input.loaded = {{ element = 'i16', shape = [3, 20] }}
            output = {{ wide.element = 'i64', byte.element = 'u8', spread.element = 'i32' }}
            param = {{ p.type = 'i8', q.type = 'u8' }}
            stage = {{ {", ".join(f"{name} = {{ {border[name]} }}" for name in "stuh")} }}
            kernel = {{ lanes = {rng.choice([1, 2, 3, 3, 4, 5])}, formulas_file = 'formulas.py' }}"""


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_a_random_program_gives_what_python_does(seed, project):
    program, rng = RandomProgram(seed), np.random.default_rng(seed)
    project.write("design.toml", program.design())
    project.write("formulas.py", program.text)
    rank = len(program.axes)
    outputs = ["wide", "byte", "spread"]
    for shape in [[1] * rank, [2] * rank, *rng.integers(1, [6, 8, 12][-rank:], (2, rank)), [5, 11, 29][-rank:]]:
        # Small numbers make comparisons come out equal.
        small = rng.random() < 0.4
        a = rng.integers(0, 3 if small else 256, shape, np.uint8)
        b = rng.integers(*((-2, 3) if small else (-32768, 32768)), [*program.shape("b", shape), 2], np.int16)
        g = rng.integers(0, 256, [*program.shape("g", shape), 2], np.uint8)
        loaded = rng.integers(-32768, 32768, (3, 20), np.int16)
        p, q = int(rng.integers(-128, 128)), int(rng.integers(256))
        flags = [
            "--memory=hostile",
            f"--param=p={p}",
            f"--param=q={q}",
            *(f"--out={name}={name}.npy" for name in outputs),
        ]
        for name, array in [("a", a), ("b", b), ("g", g), ("loaded", loaded)]:
            np.save(project.folder / name, array)
            flags.append(f"--in={name}={name}.npy")
        if "axes" in (project.folder / "design.toml").read_text() and rng.random() < 0.6:
            flags.append("--tile=" + ",".join(f"{axis}={rng.integers(1, 9)}" for axis in program.axes))
        done = project("run", *flags)
        assert done.returncode == 0, done.stderr

        arrays = {"a": a, "b": b, "g": g}
        inputs = {name: Tensor(arrays[name], len(program.axes_of[name]), *program.borders[name]) for name in arrays}
        inputs |= {"p": p, "q": q, "loaded": loaded.astype(object)}
        names = evaluate(program.text, program.axes, partial(program.shape, extent=shape), inputs, program.borders)
        for name in outputs:
            assert np.load(project.folder / f"{name}.npy").tolist() == names[name].array.tolist(), (name, shape)


EDGES = """name = "edges"
tiling.axes = ["x", "y"]
input.src = { element = "u8", padding = "reflect" }
output.dst.element = "u8"
param.level = { type = "u8", default = 60 }

[kernel]
lanes = 2
formulas = '''
gx[y, x] = src[y, x + 1] - src[y, x - 1]
dst[y, x] = 255 if abs(gx[y + 1, x]) > level else 0
'''
"""


def test_a_stage_can_be_looked_at(project, image):
    project.write("design.toml", EDGES)
    edges = project.result(image, "--out", "gx=gx.npy")
    padded = np.pad(image.astype(np.int16), [(0, 0), (1, 1)], "reflect")
    gx = padded[:, 2:] - padded[:, :-2]
    np.testing.assert_array_equal(np.load(project.folder / "gx.npy"), gx, strict=True)
    np.testing.assert_array_equal(edges, 255 * (abs(np.pad(gx, [(0, 1), (0, 0)], "reflect")[1:]) > 60))
    assert "none of the stages gx" in refusal(project.run(image, "--out", "gy=gy.npy"))


@pytest.mark.parametrize("lanes", [3, 4, 6])
def test_groups_that_are_no_whole_words_keep_the_bus_busy(project, rng, lanes):
    colour = "element = 'u8', channels = 3"
    kernel = f"kernel = {{ lanes = {lanes}, formulas = 'dst[y, x, c] = src[y, x + 1, c] ^ src[y - 1, x, c]' }}"
    operands = f"input.src = {{ {colour} }}\noutput.dst = {{ {colour} }}"
    project.write("design.toml", f"name = 'k'\ntiling.axes = ['x', 'y']\n{operands}\n{kernel}")
    image = rng.integers(0, 256, (200, 600, 3), np.uint8)
    padded = np.pad(image, [(1, 0), (0, 1), (0, 0)])
    report = json.loads(project.run(image, "--json").stdout)
    np.testing.assert_array_equal(np.load(project.folder / "out.npy"), padded[1:, 1:] ^ padded[:-1, :-1])
    assert report["cycles"] < 1.08 * image.size / 8
    assert project("verify", "--jobs=12").returncode == 0


@pytest.mark.parametrize("tiling", ["axes = ['x', 'y']", "tile = { x = 16, y = 5 }"])
def test_an_input_has_the_axes_that_index_it(project, rng, tiling):
    operands = "input = { row.element = 'u8', src.element = 'u8', column.element = 'u16' }\noutput.dst.element = 'i32'"
    kernel = "kernel = { lanes = 3, formulas = 'dst[y, x] = src[y, x] * column[x] - row[y - 1]' }"
    project.write("design.toml", f"name = 'k'\ntiling.{tiling}\n{operands}\n{kernel}")
    src, row, column = (rng.integers(0, 256, shape, np.uint8) for shape in [(90, 2100), 90, 2100])
    row.tofile(project.folder / "row.raw")
    np.save(project.folder / "column.npy", column.astype(np.uint16))
    flags = ["--in=row=row.raw", "--in=column=column.npy"]
    expected = src.astype(np.int32) * column - np.pad(row, (1, 0))[:-1, None]
    np.testing.assert_array_equal(project.result(src, *flags, "--report=report.html"), expected, strict=True)
    cycles = json.loads(project.run(src, *flags, "--json").stdout)["cycles"]
    assert json.loads(project("predict", "--shape=x=2100,y=90", "--json").stdout)["cycles"] == pytest.approx(
        cycles, 0.05
    )
    assert project("verify", "--jobs=12").returncode == 0
    assert "89 elements on y" in refusal(project.run(src[1:], *flags))
    np.save(project.folder / "column.npy", src.astype(np.uint16))
    assert "[x]" in refusal(project.run(src, *flags))


def test_the_largest_tensor_has_its_borders_only_at_its_ends(project, rng):
    project.write("design.toml", "limits.size_bits = 8\n" + EDGES.replace("level else", "level + x - y else"))
    image = rng.integers(0, 256, (256, 256), np.uint8)
    padded = np.pad(image.astype(int), [(0, 1), (1, 1)], "reflect")[1:]
    rows, columns = np.indices(image.shape)
    expected = 255 * (abs(padded[:, 2:] - padded[:, :-2]) > 60 + columns - rows)
    np.testing.assert_array_equal(project.result(image), expected)


@pytest.mark.parametrize("tiling", ["axes = ['x']", "axes = ['x']\ntiling.block = false", "tile.x = 100"])
def test_a_table_can_be_larger_than_every_buffer_on_its_way(project, rng, tiling):
    operands = "input.curve = { element = 'u8', shape = [65536] }\ninput.src.element = 'u16'\noutput.dst.element = 'u8'"
    project.write("design.toml", f"name = 'k'\ntiling.{tiling}\n{operands}\nkernel.formulas = 'dst[x] = curve[src[x]]'")
    curve, src = rng.integers(0, 256, 65536, np.uint8), np.uint16([0, 65535, *rng.integers(0, 65536, 3000)])
    np.save(project.folder / "curve.npy", curve)
    np.testing.assert_array_equal(project.result(src, "--in=curve=curve.npy", "--report=report.html"), curve[src])
    np.save(project.folder / "curve.npy", curve.reshape(256, 256))
    assert "[65536]" in refusal(project.run(src, "--in=curve=curve.npy"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("255 if", "256 if", "kernel.formulas: this is from 0 to 256, and `dst` is u8"),
        ("> level", "> 3", "param.level: it would have no effect"),
        ('"reflect"', '"none"', "input.src.padding: with formulas"),
        ('padding = "reflect"', "halo = 1", "input.src.halo: it follows from the formulas"),
        ('"u8", padding', '"f32", padding', "input.src.element: formulas compute with integers"),
        ("lanes = 2", "latency = 2", "kernel.latency: a kernel with formulas takes no latency"),
        ("lanes = 2", "formulas_file = 'f.py'", "give one of the two"),
        ("[kernel]", "stage.gy.padding = 'edge'\n[kernel]", "no formula defines a stage `gy`"),
        ("[kernel]", "input.more = { element = 'u8', shape = [4] }\n[kernel]", "input.more: it would have no effect"),
        ("[kernel]", "input.more = { element = 'u8', shape = [0] }\n[kernel]", "1 to 65536 entries"),
        ("[kernel]", "output.more = { element = 'u8', shape = [4] }\n[kernel]", "a table, which is an input"),
        ('padding = "reflect"', "scale.x = 2", "input.src.scale: it follows from the formulas"),
        ('padding = "reflect"', "axes = ['x']", "input.src.axes: they follow from the formulas"),
        ("[kernel]", "input.more.element = 'u8'\n[kernel]", "input.more: it would have no effect"),
    ],
)
def test_a_mistake_in_the_design_is_named(project, old, new, message):
    project.write("design.toml", EDGES.replace(old, new))
    assert message in refusal(project.load())
