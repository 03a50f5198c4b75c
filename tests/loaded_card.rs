//! A card is taken for a design only if it holds that design's kernel, and it tells its own clock rate.

mod common;

use std::fs;
use std::path::Path;

use tilewright_design::{BoardBus, Design, ExpectedCard};
use tilewright_model::Card;

const DESIGN: &str = "name = 'd'
tiling.tile.x = 8
kernel = { interface = 'stream', sources = ['k.v'], top = 'k', parameters.STEP = 1, defines.FILE = 'lut.hex' }
input.src.element = 'u8'
output.dst.element = 'u8'";
const KERNEL: &str =
    "module k #(parameter [7:0] STEP = 0) (input [7:0] src_tdata, size_x, input src_tvalid, dst_tready,
        output [7:0] dst_tdata, output dst_tvalid, src_tready);
    reg [7:0] words [0:1];
    initial $readmemh(`FILE, words);
    assign {dst_tdata, dst_tvalid, src_tready} = {words[src_tdata[0]] + STEP, src_tvalid, dst_tready};
endmodule";
const FILES: [(&str, &str); 3] = [("d.toml", DESIGN), ("k.v", KERNEL), ("lut.hex", "11 22")];

/// Checks `card` against the project in another folder, with `from` replaced by `to` and without the file `absent`.
fn check(card: &Card, (from, to): (&str, &str), absent: &str) -> Result<Option<String>, String> {
    let folder = tempfile::tempdir().unwrap();
    assert!(FILES.iter().any(|(_, text)| text.contains(from)));
    for (name, text) in FILES.into_iter().filter(|(name, _)| *name != absent) {
        fs::write(folder.path().join(name), text.replace(from, to)).unwrap();
    }
    ExpectedCard::load(folder.path().join("d.toml"), None).unwrap().check(card).map_err(|mismatch| mismatch.to_string())
}

#[test]
fn the_card_is_held_to_the_kernel_as_it_is_now() {
    let folder = tempfile::tempdir().unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let board: BoardBus = toml::from_str("clock_mhz = 62.5\naddress_width = 40").unwrap();
    let design = Design::load(folder.path().join("d.toml")).unwrap().on_board(&board, Path::new("board.toml")).unwrap();
    let card = common::hostile(&design, 1).card().clone();
    assert_eq!(card.clock_khz, Some(62_500));

    for harmless in [
        ("endmodule", "// The end.\r\nendmodule"),
        ("11 22", "\u{feff}11\r\n22\r\n"),
        ("name = 'd'", "name = 'd'\nbus.clock_mhz = 7"),
    ] {
        assert_eq!(check(&card, harmless, ""), Ok(None), "{harmless:?}");
    }
    for edit in [("+ STEP", "- STEP"), ("11 22", "11 23"), ("STEP = 1", "STEP = 2")] {
        assert!(check(&card, edit, "").unwrap_err().contains("its kernel was built from other sources"), "{edit:?}");
    }

    let same = ("name", "name");
    let doubt = |card, absent| check(card, same, absent).unwrap().unwrap();
    assert!(doubt(&card, "k.v").contains("was not compared with the design's: there is no file"));
    assert!(doubt(&card, "lut.hex").contains("lut.hex"));
    assert!(doubt(&Card { kernel_hash: None, ..card.clone() }, "").contains("too old"));
    assert!(check(&card, ("x = 8", "x = 4"), "k.v").unwrap_err().contains("tiling"));
}

#[test]
fn one_built_in_kernel_is_not_taken_for_another() {
    let hash = |builtin: &str| {
        let operands = "input.src.element = 'u8'\noutput.dst.element = 'u8'";
        common::design(&format!("tiling.tile.x = 8\nkernel.builtin = '{builtin}'\n{operands}")).card.kernel_hash
    };
    assert_ne!(hash("square"), hash("instant"));
}

/// Loaded bitstreams hold this hash, so a later release must work out the same.
#[test]
fn the_hash_of_a_kernel_is_stable() {
    let folder = tempfile::tempdir().unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let hash = Design::load(folder.path().join("d.toml")).unwrap().card.kernel_hash.unwrap();
    assert_eq!(format!("{:032x}", u128::from_be_bytes(hash)), "6b6abd7203cf4ca6cf8c0171cd9e2c35");
}
