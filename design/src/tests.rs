use tilewright_model::{Halo, Order};

use super::*;

const GOOD: &str = r#"name = "blur"
[bus]
data_width = 64
[tiling]
scheme = "simplex"
tile = { x = 64, y = 32 }
[kernel]
builtin = "cross"
[input.src]
element = "u8"
halo = 1
[output.dst]
element = 'u8'
"#;

fn changed(from: &str, to: &str) -> Result<Design, DesignError> {
    assert!(GOOD.contains(from), "{from}");
    Design::parse(&GOOD.replacen(from, to, 1), Path::new("d.toml"))
}

#[test]
fn axes_keep_the_order_of_the_file() {
    let card = changed("tile = { x = 64, y = 32 }", "tile = { u = 8, a = 4 }\norder = ['a', 'u']").unwrap().card;
    assert_eq!((&*card.axes[0].name, &*card.axes[1].name, card.order), ("u", "a", Order::COLUMN_MAJOR));
}

#[test]
fn a_block_is_chosen_to_make_long_rows_within_16_kib() {
    let blocks = |tile: &str| {
        let blocks = changed("{ x = 64, y = 32 }", tile).unwrap().card.blocks.unwrap();
        (blocks.size, 8 * blocks.read_words, 8 * blocks.write_words)
    };
    assert_eq!(blocks("{ x = 64, y = 32 }"), (448, 32 << 10, 32 << 10));
    assert_eq!(blocks("{ x = 64, y = 2 }"), (1024, 16 << 10, 8 << 10));
    assert_eq!(blocks("{ x = 512, y = 64 }"), (512, 8 << 10, 8 << 10));
    assert_eq!(blocks("{ x = 64, y = 32 }\nblock = { x = 2048, y = 32 }"), (2048, 256 << 10, 256 << 10));
    assert_eq!(changed("[kernel]", "block = false\n[kernel]").unwrap().card.blocks, None);
}

#[test]
fn a_strip_spans_an_hd_image_unless_the_block_says_otherwise() {
    let width = |more: &str| {
        changed("tile = { x = 64, y = 32 }", &format!("axes = ['x', 'y']\n{more}")).unwrap().card.tile()[0]
    };
    assert_eq!(["", "block = { x = 300 }", "multiple.x = 100", "block = false"].map(width), [1984, 300, 1900, 1984]);
}

#[test]
fn a_halo_has_three_spellings() {
    for halo in ["halo = 1", "halo = { y = 1, x = 1 }", "halo = { x = [1, 1], y = 1 }"] {
        assert_eq!(changed("halo = 1", halo).unwrap().card.operands[0].halo, Halo::uniform(2, 1));
    }
}

#[test]
fn a_file_saved_on_windows_is_the_same_design() {
    let saved = format!("\u{feff}{}", GOOD.replace('\n', "\r\n"));
    assert_eq!(saved.parse::<Design>().unwrap(), GOOD.parse().unwrap());
}

#[test]
fn a_mistake_gets_one_line_with_its_file_key_and_value() {
    let mistakes = [
        ("data_width = 64", "data_width = 48", "bus.data_width: 48 is not a power of two"),
        ("data_width = 64", "data_width = '64'", "d.toml:3: bus.data_width: invalid type: string \"64\""),
        ("data_width = 64", "data_widht = 64", "data_widht"),
        ("data_width = 64", "data_width = ", "d.toml:3: "),
        ("data_width = 64", "address_width = 65", "bus.address_width: 65"),
        ("data_width = 64", "read_ahead = 128", "bus.read_ahead: 128"),
        ("data_width = 64", "clock_mhz = nan", "bus.clock_mhz: NaN"),
        ("name = \"blur\"", "", "missing field `name`"),
        ("blur", "cross", "\"cross\" is a Verilog keyword"),
        ("blur", "a; $system", "name: \"a; $system\" is not a name"),
        ("simplex", "triple", "tiling.scheme: unknown variant `triple`"),
        ("x = 64", "x = 0", "tiling.tile.x: 0"),
        ("x = 64", "x = -1", "tiling.tile.x: invalid value: integer `-1`"),
        ("x = 64", "x = 16000000", "too large for a buffer"),
        ("x = 64", "'x y' = 64", "\"x y\" is not a name"),
        ("[kernel]", "block = { x = 32 }\n[kernel]", "tiling.block.x: 32 is less than the tile's 64"),
        ("[kernel]", "block = { y = 64 }\n[kernel]", "only along the innermost loop, which is x"),
        ("[kernel]", "block = { z = 64 }\n[kernel]", "tiling.block: \"z\" is none of the axes x, y"),
        ("[kernel]", "block = 512\n[kernel]", "expected false, or a table such as { x = 512 }"),
        ("[kernel]", "block = { x = 16000000 }\n[kernel]", "tiling.block: its buffer would take"),
        ("[kernel]", "axes = ['x', 'y']\n[kernel]", "tiling.axes: tiling.tile names the axes already"),
        ("tile = { x = 64, y = 32 }", "", "tiling: it needs a tile such as"),
        ("tile = { x = 64, y = 32 }", "axes = ['x', 'x']", "tiling.axes: \"x\" is named twice"),
        ("tile = { x = 64, y = 32 }", "axes = ['x', 'y']\nfixed = ['x']", "tiling.fixed: it fixes a tile"),
        ("tile = { x = 64, y = 32 }", "axes = []", "tiling.axes: it has 0 axes"),
        (
            "tile = { x = 64, y = 32 }\n[kernel]\nbuiltin = \"cross\"",
            "axes = ['x', 'y']\n[kernel]\nbuiltin = 'copy'",
            "a memory kernel sees tiles",
        ),
        ("[kernel]", "order = ['x', 'x']\n[kernel]", "tiling.order: [\"x\", \"x\"]"),
        ("\"u8\"", "\"uint8\"", "input.src.element: \"uint8\" is none of u8"),
        ("\"u8\"", "\"bytes\"", "needs buffer_bytes"),
        ("'u8'", "'u16'", "output.dst: the built-in cross needs the same element"),
        ("halo = 1", "", "input.src.halo: the built-in cross needs halo = { x = 1, y = 1 }"),
        ("halo = 1", "halo = 1025", "input.src.halo: 1025"),
        ("halo = 1", "halo = { z = 1 }", "\"z\" is none of the axes x, y"),
        ("halo = 1", "halo = [1, 2]", "expected a width such as 1"),
        ("'u8'", "'u8'\nhalo = 1", "output.dst"),
        ("halo = 1", "halo = 1\nvalue = 256", "input.src.value: u8 cannot hold 256"),
        ("halo = 1", "halo = 1\nvalue = 'zero'", "\"zero\" is neither a number nor a parameter of type u8"),
        ("halo = 1", "halo = 1\npadding = 'wrap'", "unknown variant `wrap`"),
        ("halo = 1", "halo = 1\naxes = ['x', 'x']", "\"x\" is named twice"),
        ("halo = 1", "halo = 1\nscale.x = 2", "a window slides over every axis"),
        ("halo = 1", "halo = 1\npartition.x = 2", "no arrays to partition"),
        ("[kernel]", "multiple.x = 3\n[kernel]", "tiling.multiple.x: the tile of 64 is no multiple of 3"),
        ("[kernel]", "whole = ['k']\n[kernel]", "tiling.whole: \"k\" is none of the axes"),
        ("[kernel]", "[param.gain]\ntype = 'u8'\n[kernel]", "param.gain: it would have no effect"),
        ("[kernel]", "[param.gain]\ntype = 'i8'\ndefault = 0.5\n[kernel]", "param.gain.default: i8 cannot hold 0.5"),
        ("[output.dst]", "[output.src]", "same name"),
        ("[output.dst]", "[input.other]", "use double"),
        ("builtin = \"cross\"", "", "kernel: it needs formulas, or builtin"),
        (
            "builtin = \"cross\"",
            "interface = 'memory'\ntop = 'k'\nsources = ['gone.v']",
            "kernel.sources: there is no file or folder gone.v",
        ),
        ("builtin = \"cross\"", "interface = 'host'\ntop = 'k'", "kernel.top"),
    ];
    for (from, to, expected) in mistakes {
        let message = changed(from, to).expect_err(to).to_string();
        assert!(
            message.starts_with("d.toml:") && message.contains(expected) && !message.contains('\n'),
            "{to}: {message}"
        );
    }
}

const PRODUCT: &str = "name = 'product'
tiling.tile = { n = 4, m = 4, k = 8 }
kernel.interface = 'host'
input.a = { element = 'i8', axes = ['k', 'm'] }
input.b = { element = 'i8', axes = ['n', 'k'] }
output.c = { element = 'i32', axes = ['n', 'm'] }
";

#[test]
fn an_output_that_lacks_an_axis_starts_at_zero_and_has_that_axis_innermost() {
    let card = PRODUCT.parse::<Design>().unwrap().card;
    assert_eq!(
        (card.order, card.operands[2].fill),
        (Order::new(&[2, 0, 1]).unwrap(), Some(tilewright_model::Fill::Bits(0)))
    );
}

#[test]
fn what_would_spoil_an_accumulation_is_refused() {
    let mistakes = [
        (format!("{PRODUCT}tiling.order = ['n', 'k', 'm']"), "`c` accumulates along k, so k must come before"),
        (format!("{PRODUCT}tiling.scheme = 'simplex'"), "use double"),
        (PRODUCT.replace("host", "stream"), "a stream kernel cannot read an output back"),
        (PRODUCT.replace("k = 8", "k = 8, j = 1"), "tiling.tile.j: no operand has this axis"),
    ];
    for (text, expected) in mistakes {
        let message = text.parse::<Design>().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_tiling_is_written_into_the_file_and_nothing_else_changes() {
    let text = GOOD.replace("y = 32 }", "y = 32 } # Fits one RAM.").replace('\n', "\r\n");
    let design: Design = text.parse().unwrap();
    let tiling = Tiling {
        tile: [64, 8].into(),
        scheme: Scheme::Double,
        order: Order::COLUMN_MAJOR,
        block: Block::Chosen,
        lanes: None,
    };
    let written = tiling.written_into(&text, &design.card).unwrap();
    let expected = text.replace("y = 32", "y = 8").replace("simplex", "double");
    assert_eq!(written, expected.replace("[kernel]", "order = [\"y\", \"x\"]\r\n[kernel]"));
    assert_eq!(written.parse::<Design>().unwrap(), design.with_tiling(tiling).unwrap());
}

#[test]
fn a_block_is_written_into_the_file_in_place_of_any_other() {
    let blocks = ["", "block = false", "block = { x = 128 } # Wide.", "block = { x = 128, y = 32 }", "block.x = 128"];
    let strips = GOOD.replace("tile = { x = 64, y = 32 }", "axes = ['x', 'y']");
    for (text, block) in [GOOD, &strips].into_iter().flat_map(|text| blocks.map(|block| (text, block))) {
        let text = text.replace("[kernel]", &format!("{block}\n[kernel]"));
        let design: Design = text.parse().unwrap();
        for block in [Block::Off, Block::Chosen, Block::Elements(256)] {
            let mut tiling = Tiling { block, ..design.tiling() };
            if design.card.sweeps_strips {
                tiling.tile = crate::chosen_strip(&design.card);
                tiling.tile[0] = if block == Block::Elements(256) { 256 } else { tiling.tile[0] };
            }
            let written = tiling.written_into(&text, &design.card).unwrap();
            assert_eq!(written.parse::<Design>().unwrap(), design.with_tiling(tiling).unwrap(), "{written}");
            assert_eq!(written.contains("# Wide."), text.contains("# Wide."));
        }
    }
}
