use fastrand::Rng;
use tilewright_model::{Element, Shape};

use crate::{Border, Contents, Declarations, Declared, FormulaError, Program, Range, Table, Tensor};

fn parse(text: &str) -> Result<Program, FormulaError> {
    let declared = |name: &str, element, channels| Declared { name: name.into(), element, channels };
    let inputs = [("a", Element::U8, 1), ("b", Element::U8, 1), ("s", Element::I8, 1), ("rgb", Element::U8, 3)];
    let declarations = Declarations {
        axes: vec!["x".into(), "y".into()],
        inputs: inputs.map(|(name, element, channels)| (declared(name, element, channels), Border::Reflect)).into(),
        tables: vec![Table { name: "lut".into(), element: Element::I8, shape: vec![3, 16] }],
        outputs: vec![declared("dst", Element::U8, 1)],
        params: vec![("level".into(), Element::U8)],
        size_bits: 16,
        ..Declarations::default()
    };
    Program::parse(text, &declarations)
}

/// `inputs` lacks the table.
fn interpret(program: &Program, extent: Shape, mut inputs: Vec<Vec<i128>>) -> Vec<Vec<i128>> {
    inputs.push((0..48).collect());
    let mut contents = Contents::new(program, extent, inputs, vec![7]);
    (4..program.tensors.len()).for_each(|stage| contents.interpret(stage));
    contents.tensors
}

/// `A`, `B` and `S` stand for the elements of the inputs.
fn stage(formula: &str) -> Result<Program, FormulaError> {
    let formula = formula.replace('A', "a[y, x]").replace('B', "b[y, x]").replace('S', "s[y, x]");
    parse(&format!("t[y, x] = {formula}\ndst[y, x] = 0"))
}

#[test]
fn ranges_are_as_narrow_as_the_manual_says() {
    let ranges = [
        ("A - B", -255, 255),
        ("A - B + B", 0, 255),
        ("A - B if A > B else 0", 0, 255),
        ("B - A if not A >= B else A - B", 0, 255),
        ("A - 100 if 100 <= A < 200 else 0", 0, 99),
        ("A - 10 if A > 10 and B > 0 else 0", 0, 245),
        ("0 if A < 10 or B < 10 else A + B - 20", 0, 490),
        ("2 * A - 2 * B if A > B else 0", 0, 510),
        ("A // B if B else 0", 0, 255),
        ("A // S if S else 0", -255, 255),
        ("A // S if S != 0 and B else 0", -255, 255),
        ("S % 10", 0, 9),
        ("S * S", 0, 16_384),
        ("abs(S) - level if abs(S) > level else 0", 0, 128),
        ("S & 15", 0, 15),
        ("isqrt(A * B)", 0, 255),
        ("clamp(S * 3, -5, 300)", -5, 300),
        ("[3, -7, 20, 99][A % 3]", -7, 20),
        ("S >> 2", -32, 31),
    ];
    for (formula, low, high) in ranges {
        assert_eq!(stage(formula).unwrap().tensors[4].ranges, [Range::new(low, high)], "{formula}");
    }
}

#[test]
fn a_mistake_shows_its_line_its_place_and_its_mend() {
    let shown = parse("k = 3\ndst[y, x] = a[y, x] * k\n").unwrap_err().to_string();
    let expected =
        "this is from 0 to 765, and `dst` is u8, which holds 0 to 255; write clamp(..., 0, 255), or (...) & 255 to wrap
  |
2 | dst[y, x] = a[y, x] * k
  |             ^^^^^^^^^^^";
    assert_eq!(shown, expected);
}

#[test]
fn each_mistake_is_named() {
    let mistakes = [
        ("A // B", "the divisor is from 0 to 255, so it can be 0"),
        ("A % (B - 3) if B else 0", "can be 0"),
        ("A * 0.5", "no floating point"),
        ("A / 2", "write `//`"),
        ("t[y, x - 1]", "no recursion"),
        ("a[y, x + B]", "depends on data"),
        ("a[x, y]", "the axes are y, x, in that order"),
        ("A + a[y, 2 * x]", "by those, `a` takes no stride and no //"),
        ("a[y, x // 3] + a[y, x]", "by those, `a` takes // 3"),
        ("a[y, 3 * x // 2]", "take two stages"),
        ("a[y, -x]", "an index is like x + 1"),
        ("a[y, min(x, 9)]", "an index is like x + 1"),
        ("a[y, 0]", "must follow x"),
        ("a[y, x + y]", "must follow x"),
        ("a[y, 9 * x] + b[y, 8 * x]", "repeat after 72 elements"),
        ("lut[0, A >> 3]", "this index is from 0 to 31, and the table has 16 entries"),
        ("lut[0][1][2]", "these are 3 indices"),
        ("lut[0] + 1", "a list of 16"),
        ("A + a[y]", "write a[y, x], with an index for each axis"),
        ("a[y] + A", "write a[y], as it is indexed before"),
        ("a[x] + a[y]", "must follow x"),
        ("a + 1", "`a` is a tensor"),
        ("rgb[y, x] + 1", "a list of 3"),
        ("rgb[y, x, 3]", "this index is 3, and there are 3 items"),
        ("[1, 2][A]", "this index is from 0 to 255"),
        ("A >> S", "can be negative"),
        ("isqrt(S)", "can be negative"),
        ("A ** B", "an exponent must be constant"),
        ("sum(i for i in range(A))", "must be a constant"),
        ("sum(i for i in range(size.x))", "along a whole axis is not supported"),
        ("round(A)", "the functions are"),
        ("later", "nothing above defines it"),
        ("A +", "this is not Python"),
        ("a[y, x + 65]", "the limit is 64"),
    ];
    for (formula, expected) in mistakes {
        let shown = stage(formula).unwrap_err().to_string();
        assert!(shown.contains(expected) && shown.contains('^'), "{formula}: {shown}");
    }
    let statements = [
        ("", "no formula defines the output `dst`"),
        ("dst = 3", "`dst` is an output"),
        ("a[y, x] = 1", "`a` has a meaning already"),
        ("dst[x, y] = 1", "as name[y, x]"),
        ("dst[y, x, c] = rgb[y, x, c]", "set output.dst.channels"),
        ("t[y, x, c] = rgb[y, x, c] + a[y, x, c]", "over 1 channels here, and over 3 elsewhere"),
        ("t[y, x, c] = c", "nothing says how many channels"),
        ("größe[y, x] = 1", "only ASCII letters"),
        ("t[x] = a[y, x]", "`t` has no axis y"),
        ("t[x] = size.y", "`t` has no axis y"),
        ("t[x, x] = 1", "as name[y, x]"),
        ("dst[x] = a[x]", "an output has every axis"),
        ("dst[y, x] = a[x] & b[x] & s[x] & rgb[x, 0]", "no input is read along y"),
        ("import os", "a statement is"),
        ("k = x", "a constant has no `x`"),
    ];
    for (text, expected) in statements {
        let shown = parse(text).unwrap_err().to_string();
        assert!(shown.contains(expected), "{text}: {shown}");
    }
}

#[test]
fn text_past_a_limit_is_refused_by_that_limit() {
    let texts = [
        ("-".repeat(60_000) + "1", "operators and brackets deep"),
        ("(".repeat(30_000), "operators and brackets deep"),
        ("1".to_owned() + &"+1".repeat(30_000), "operators and brackets deep"),
        ("1,".repeat(40_000), "the limit is 65536"),
        ("sum(range(10 ** 12))".into(), "more than 4096 items"),
        ("[0] * 10 ** 20".into(), "more than 4096 items"),
        ("[0 for i in range(4000) for j in range(4000) if 0]".into(), "terms, which is the limit"),
        ("sorted([A + i for i in range(4000)][j] * B for j in range(4000))[0]".into(), "terms, which is the limit"),
        ("9 ** 9 ** 9".into(), "more than 96 bits"),
        ("A << B".into(), "more than 96 bits"),
        ("9".repeat(5000), "more than 96 bits"),
        ("[".repeat(9) + &"]".repeat(9), "nested more than 8 deep"),
    ];
    for (text, expected) in texts {
        let shown = stage(&text).unwrap_err().to_string();
        assert!(shown.contains(expected) && shown.len() < 1000, "{text:.40}: {shown:.300}");
    }
}

#[test]
fn text_as_people_save_it_is_the_same_program() {
    let clean = "k = 2\ndst[y, x] = a[y, x] // k\n";
    for saved in [
        "\u{feff}k = 2\r\ndst[y, x] = a[y, x] // k\r\n",
        "\n    k = 2  # half\n\n    dst[y, x] = (a[y, x]\n      // k)",
    ] {
        assert_eq!(parse(saved), parse(clean));
    }
}

#[test]
fn footprints_add_up_and_a_reflection_reads_on_both_sides() {
    let halo = parse("t[y, x] = a[y - 1, x + 2]\ndst[y, x] = t[y, x + 1]\nunused[y, x] = t[y + 9, x]").unwrap().halo();
    assert_eq!((&halo.before[..2], &halo.after[..2]), (&[3, 1][..], &[3, 1][..]));
}

#[test]
fn sizes_follow_from_the_reads() {
    let widths = |text: &str| {
        let program = parse(&format!("{text}\ndst[y, x] = 0")).unwrap();
        let stages = &program.tensors[4..program.tensors.len() - 1];
        Vec::from_iter(program.tensors[..1].iter().chain(stages).map(|tensor| tensor.shape([13].into())[0]))
    };
    let half = "half[y, x] = a[y, 2 * x + 1]\nup[y, x] = half[y, x // 2]";
    assert_eq!(widths(half), [13, 7, 14]);
    assert_eq!(widths(&format!("{half}\ndetail[y, x] = a[y, x] - up[y, x]")), [13, 7, 13, 13]);
    assert_eq!(widths("t[y, x] = a[y, x // 2]\nu[y, x] = t[y, 3 * x]"), [7, 14, 5]);
    assert_eq!(
        widths("t[y, x] = a[y, 4 * x]\nu[y, x] = a[y, 2 * x]\nv[y, x] = t[y, x // 4] + u[y, x // 2]"),
        [13, 4, 7, 14]
    );
    assert_eq!(widths("t[y, x] = a[y, x // 2 * 2] + a[y, x | 1]"), [13, 13]);
}

#[test]
fn pooling_and_plain_upsampling_need_no_halo() {
    for formula in ["max(a[2 * y + i, 2 * x + j] for i in (0, 1) for j in (0, 1))", "a[y, x] & b[y // 2, x // 2]"] {
        let mut program = parse(&format!("dst[y, x] = {formula}")).unwrap();
        program.tensors[0].border = Border::Edge;
        assert!(program.halo().is_zero(), "{formula}");
    }
}

#[test]
fn every_place_of_a_sorted_list_is_right() {
    let mut rng = Rng::with_seed(1);
    for count in 1..=27 {
        let program = stage(&format!("sorted(a[y, x + i] for i in range({count}))")).unwrap();
        let row = Vec::from_iter((0..60).map(|_| i128::from(rng.u8(..))));
        let inputs = vec![row.clone(), row.clone(), vec![0; 60], vec![0; 180]];
        let found = &interpret(&program, Shape::new([60]), inputs)[4];
        for (window, found) in row.windows(count).zip(found.chunks(count)) {
            let mut expected = window.to_vec();
            expected.sort();
            assert_eq!(found, expected);
        }
    }
}

/// Any text gets a program or a message, and a program runs.
#[test]
fn mangled_text_never_panics() {
    const TEXT: &str = "taps = [(-1, 1), (0, 2), (1, 1)]
t[y, x, c] = sum(w * rgb[y + i, x - 1, c] for i, w in taps) // max(level, 1)
u[y, x] = sorted(t[y, x])[1] ** 2 % 7 if 0 < s[y, x] <= size.x and not x & 1 else isqrt(a[y, x] << 3)
v[y, x] = u[2 * y + 1, x ^ 1] + lut[-1][s[2 * y, x] >> 3]
dst[y, x] = clamp([5, v[(y + 1) // 2, x], -3][b[y, x] % 3] >> 1, 0, 255)";
    let pieces = TEXT
        .split_inclusive([' ', '(', ')', '[', ']', '\n'])
        .chain(["é", "'", "\\", "10 ** 28", "-", "*", "0", ":", "\t"]);
    let (pieces, mut rng, mut programs) = (Vec::from_iter(pieces), Rng::with_seed(1), 0);
    for _ in 0..std::env::var("FUZZ_FILES").map_or(3000, |count| count.parse().unwrap()) {
        let mut mangled = pieces[..pieces.len() - 9].to_vec();
        for _ in 0..rng.usize(1..3) {
            let at = rng.usize(..mangled.len());
            mangled.splice(at..at + rng.usize(..2), rng.bool().then(|| pieces[rng.usize(..pieces.len())]));
        }
        let Ok(program) = parse(&mangled.concat()) else { continue };
        let mut noise = |count, low| Vec::from_iter((0..count).map(|_| rng.i128(low..low + 256)));
        let extent = Shape::new([3, 2]);
        let scalars = |tensor: &Tensor| tensor.shape(extent).iter().product::<u32>() as usize * tensor.ranges.len();
        let inputs = program.tensors[..4].iter().map(|input| noise(scalars(input), input.ranges[0].low)).collect();
        assert!(interpret(&program, extent, inputs).iter().map(Vec::len).eq(program.tensors.iter().map(scalars)));
        assert!(program.halo().widest() < 1 << 16);
        programs += 1;
    }
    assert!(programs > 100, "{programs}");
}
