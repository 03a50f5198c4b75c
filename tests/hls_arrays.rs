//! The arrays of an `hls` kernel: every item reaches its address, and a copy moves a bus word a cycle.

mod common;

use std::fs;

use common::{TIMEOUT, bytes_of, noise, options, tilewright};
use ndarray::Array3;
use tempfile::TempDir;
use tilewright_design::{Design, KernelCycles};
use tilewright_explore::predict::Predictor;
use tilewright_hdl::costs::RamStyle;
use tilewright_host::{Counters, Device};
use tilewright_model::bits_for;
use tilewright_sim::{Options, Profile};

/// The most that a tile's buffer and slot take to change hands.
const HANDOVER_CYCLES: u64 = 20;

/// A design with arrays of one shape, around a function that is written to suit them.
#[derive(Clone, Copy, Debug)]
struct Arrays {
    data_width: u32,
    item_bytes: usize,
    /// On x and y, as are `banks`.
    tile: [usize; 2],
    banks: [usize; 2],
    /// The function takes this many neighbouring items at once, one on each port.
    ports: usize,
    is_in_place: bool,
    has_init: bool,
}

fn arrays(data_width: u32, item_bytes: usize, tile: [usize; 2]) -> Arrays {
    Arrays { data_width, item_bytes, tile, banks: [1, 1], ports: 1, is_in_place: false, has_init: false }
}

impl Arrays {
    /// It adds to each item its address and 100 times its bank. With `skips` it returns at once.
    fn function(&self) -> String {
        let (banks, ports, top) = (self.banks[0] * self.banks[1], self.ports, 8 * self.item_bytes - 1);
        let items = self.tile[0] / self.banks[0] * self.tile[1].div_ceil(self.banks[1]);
        let (address_top, dst) = (bits_for(items as u64 - 1) - 1, if self.is_in_place { "src" } else { "dst" });
        let (mut pins, mut body) = (String::new(), String::new());
        for (bank, port) in (0..banks).flat_map(|bank| (0..ports).map(move |port| (bank, port))) {
            let [src, dst] = ["src", dst].map(|name| if banks > 1 { format!("{name}_{bank}") } else { name.into() });
            for name in [&src, &dst].into_iter().skip(self.is_in_place.into()) {
                pins += &format!(", output [{address_top}:0] {name}_address{port}, output {name}_ce{port}");
                body += &format!("assign {name}_address{port} = at + {port};\n");
                body += &format!("assign {name}_ce{port} = ap_start && !skips && at + {port} < {items};\n");
            }
            pins += &format!(", input [{top}:0] {src}_q{port}, output [{top}:0] {dst}_d{port}, output {dst}_we{port}");
            body += &format!("assign {dst}_we{port} = writes;\n");
            body += &format!("assign {dst}_d{port} = {src}_q{port} + at + {port} + 100 * {bank};\n");
        }
        format!(
            "// verilator lint_off WIDTH
            module number(input ap_clk, ap_rst, ap_start, output ap_ready, ap_done, input [7:0] skips,
                input [15:0] size_x, size_y{pins});
            reg [31:0] at;
            reg writes;
            assign {{ap_ready, ap_done}} = {{2{{writes && (skips || at + {ports} >= {items})}}}};
            always @(posedge ap_clk) begin
                writes <= ap_start && !writes && !ap_rst;
                at <= ap_rst || ap_done ? 0 : at + {ports} * writes;
            end
            {body}endmodule"
        )
    }

    fn design(&self) -> (Design, TempDir) {
        let Self { data_width, item_bytes, tile: [x, y], .. } = *self;
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("number.v"), self.function()).unwrap();
        let split = ["x", "y"].iter().zip(self.banks).filter(|&(_, banks)| banks > 1);
        let partition = String::from_iter(split.map(|(axis, banks)| format!(", partition.{axis} = {banks}")));
        let port = if self.is_in_place { ", port = 'src'" } else { "" };
        let init = if self.has_init { ", init = 7" } else { "" };
        let text = format!(
            "name = 'dut'\nbus.data_width = {data_width}\ntiling = {{ tile = {{ x = {x}, y = {y} }}, block = false }}
            kernel = {{ interface = 'hls', sources = ['number.v'], top = 'number' }}
            input.src = {{ element = 'u8', channels = {item_bytes}{partition} }}
            output.dst = {{ element = 'u8', channels = {item_bytes}{partition}{port}{init} }}
            param.skips.type = 'u8'"
        );
        fs::write(folder.path().join("design.toml"), text).unwrap();
        (Design::load(folder.path().join("design.toml")).unwrap(), folder)
    }

    fn shape(&self, [width, height]: [usize; 2]) -> Vec<usize> {
        [height, width].into_iter().chain((self.item_bytes > 1).then_some(self.item_bytes)).collect()
    }

    /// On a job whose last tiles are ragged.
    fn assert_numbers_items(&self, device: &Device) {
        let ([x, y], [x_banks, y_banks], bytes) = (self.tile, self.banks, self.item_bytes);
        let (width, height) = (2 * x + x / 2, 2 * y + y / 2);
        let mut items = noise(&mut fastrand::Rng::with_seed(1), height * width * bytes);
        let image = Array3::from_shape_vec([height, width, bytes], items.clone()).unwrap();
        let image = image.into_shape_with_order(self.shape([width, height])).unwrap();
        let [src, dst] = [(); 2].map(|()| device.tensor_from(&image).unwrap());
        device.job().input("src", &src).output("dst", &dst).param("skips", 0).submit().unwrap().wait(TIMEOUT).unwrap();
        for (index, item) in items.chunks_mut(bytes).enumerate() {
            let (column, row) = (index % width % x, index / width % y);
            let address = row / y_banks * (x / x_banks) + column / x_banks;
            let mut carry = address + 100 * (column % x_banks + row % y_banks);
            for byte in item {
                carry += usize::from(*byte);
                (*byte, carry) = (carry as u8, carry >> 8);
            }
        }
        let wrong = bytes_of(&dst).iter().zip(&items).position(|(found, wanted)| found != wanted);
        assert_eq!(wrong, None, "{self:?}");
    }

    /// A job of `tiles` in which the function does nothing. Its prediction must hold.
    fn skip(&self, design: &Design, device: &Device, tiles: usize) -> Counters {
        let shape = self.shape([self.tile[0], tiles * self.tile[1]]);
        let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&shape).unwrap());
        let job = device.job().input("src", &src).output("dst", &dst).param("skips", 1);
        let job = job.count_activity().prepare().unwrap();
        let counters = job.submit().unwrap().wait(TIMEOUT).unwrap();
        let cost = KernelCycles { tile: 2.0, ..Default::default() };
        let predicted = Predictor::new(design, cost, Profile::Near.timing().unwrap()).unwrap().predict(job.plan());
        assert!(
            100 * predicted.cycles.abs_diff(counters.cycles) <= counters.cycles,
            "{self:?}: {predicted:?}, {counters:?}"
        );
        counters
    }

    fn assert_copies_a_row_in(&self, cycles: u64) {
        let (design, _folder) = self.design();
        let (cycles, tile) = (cycles * self.tile[1] as u64, design.card.tile());
        for copy in tilewright_hdl::costs(&design).unwrap().kernel.copies {
            assert!(copy.cycles(tile, self.item_bytes as u64) <= cycles, "{self:?}: {copy:?}");
        }
        // A function that skips leaves its output unwritten.
        let options = Options { checks_noise: false, ..options(Profile::Near, 1) };
        let device = tilewright_sim::open_with(&design, &options).unwrap();
        self.assert_numbers_items(&device);

        // Rows that start inside a word of memory can take the bus longer than the copy.
        let [few, many] = [16, 48].map(|tiles| self.skip(&design, &device, tiles));
        let beats = many.activity.unwrap().read_beats - few.activity.unwrap().read_beats;
        let most = beats.max(32 * cycles) + 32 * HANDOVER_CYCLES;
        assert!(many.cycles - few.cycles <= most, "{self:?}: {few:?}, {many:?}");
    }
}

#[test]
fn whole_words_move_one_a_cycle_on_every_bus() {
    for data_width in [32, 512] {
        arrays(data_width, 1, [4096, 1]).assert_copies_a_row_in(4096 * 8 / u64::from(data_width));
    }
    Arrays { has_init: true, ..arrays(256, 2, [64, 30]) }.assert_copies_a_row_in(4);
}

#[test]
fn so_do_rows_that_start_inside_a_word() {
    arrays(64, 1, [67, 21]).assert_copies_a_row_in(9);
    arrays(256, 2, [30, 50]).assert_copies_a_row_in(2);
    Arrays { has_init: true, ..arrays(128, 1, [3, 40]) }.assert_copies_a_row_in(1);
}

#[test]
fn so_do_partitioned_arrays() {
    Arrays { banks: [2, 1], ..arrays(256, 1, [126, 20]) }.assert_copies_a_row_in(4);
    Arrays { banks: [3, 1], ..arrays(128, 1, [93, 20]) }.assert_copies_a_row_in(6);
    Arrays { banks: [1, 3], has_init: true, ..arrays(128, 1, [45, 32]) }.assert_copies_a_row_in(3);
}

#[test]
fn items_of_an_odd_size_fill_most_of_each_word() {
    arrays(128, 3, [63, 10]).assert_copies_a_row_in(12);
    arrays(64, 5, [64, 4]).assert_copies_a_row_in(48);
}

/// The function writes two neighbours at once, which would share a word of a RAM that was wider than an item.
#[test]
fn two_ports_that_write_never_meet_in_a_word() {
    let two_ports = |arrays| Arrays { ports: 2, ..arrays };
    let in_place = Arrays { is_in_place: true, ..two_ports(arrays(64, 2, [23, 20])) };
    for (arrays, cycles) in [(two_ports(arrays(256, 1, [2048, 1])), 64), (in_place, 6)] {
        let rams = tilewright_hdl::costs(&arrays.design().0).unwrap().rams;
        let widths = Vec::from_iter(rams.iter().filter(|ram| ram.is_dual_port).map(|ram| ram.bits as usize));
        assert_eq!(widths, vec![8 * arrays.item_bytes; 2 * arrays.data_width as usize / 8 / arrays.item_bytes]);
        arrays.assert_copies_a_row_in(cycles);
    }
}

#[test]
fn a_tiny_array_does_not_grow_with_the_bus() {
    let slots = |data_width| {
        let rams = tilewright_hdl::costs(&arrays(data_width, 1, [16, 1]).design().0).unwrap().rams;
        // Only a slot is so narrow and yet so shallow.
        rams.iter().filter(|ram| ram.bits == 32 && ram.words <= 8 && ram.style == RamStyle::Any).count()
    };
    assert_eq!([64, 512].map(slots), [3, 3], "one RAM for the input, and one for each slot of the output");
}

/// A block RAM for each byte of the bus would be mostly empty, so this array has fewer.
#[test]
fn run_says_so_where_the_copy_is_slower_than_the_bus() {
    let (_, folder) = Arrays { ports: 2, ..arrays(256, 1, [1024, 1]) }.design();
    fs::write(folder.path().join("in.raw"), vec![0; 100 * 1024]).unwrap();
    let arguments =
        "run design.toml --in src=in.raw --out dst=out.raw --shape x=1024,y=100 --param skips=1 --no-noise-check";
    let output = tilewright().current_dir(&folder).args(arguments.split(' ')).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("for its arrays to be copied"), "{output:?}");
}
