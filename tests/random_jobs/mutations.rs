//! The checks, checked: they catch broken hardware, reach nearly every line, and hold for the synthesized netlist too.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use tilewright_design::Design;
use tilewright_eda::Tool;
use tilewright_hdl::Circuit;
use tilewright_sim::{Build, BusCounters, Options, Profile, Recording, Simulator};

use crate::common::{design, in_project, options};
use crate::soak::Soak;

/// A design to break, each with bursts that split.
#[derive(Clone, Copy, Debug)]
enum Subject {
    /// A halo that is reused and mirrored, and buffers that import and export share.
    Tiles,
    /// The same in block buffers that a job goes round many times.
    Blocks,
    Strips,
}

impl Subject {
    fn design(self) -> Design {
        let (tiling, padding) = match self {
            Self::Tiles => ("tile = { x = 39, y = 5 }, block = false", "reflect"),
            Self::Blocks => ("tile = { x = 13, y = 3 }, block = { x = 39 }", "reflect"),
            Self::Strips => ("axes = ['x', 'y']", "edge"),
        };
        // With block buffers this also lengthens the queue of rows, so that it is the ring that fills first.
        let read_ahead = if matches!(self, Self::Blocks) { 128 } else { 16 };
        design(&format!(
            "bus = {{ max_burst = 4, outstanding = 8, read_ahead = {read_ahead} }}
            # The driver reads the high half of a counter after a job that took long by the wall clock.
            limits.counter_bits = 32
            kernel.builtin = 'cross'
            tiling = {{ scheme = 'simplex', {tiling} }}
            input.src = {{ element = 'u8', halo = 1, padding = '{padding}' }}
            output.dst.element = 'u8'"
        ))
    }

    fn circuit(self) -> Circuit {
        tilewright_hdl::generate(&self.design()).unwrap()
    }

    /// Soaks it with its Verilog changed by `change`. Returns the memory's counters after each job.
    fn soak(self, jobs: u64, options: &Options, change: impl FnOnce(String) -> String) -> Vec<BusCounters> {
        let circuit = self.circuit();
        let changed = Circuit { verilog: change(circuit.verilog), ..circuit };
        let build = Build::of_circuit(&self.design(), changed, options).unwrap();
        let (simulator, mut counters) = (Simulator::start(&build, options).unwrap(), Vec::new());
        Soak::new(simulator.clone(), "cross", Rng::with_seed(1)).run(jobs, |_| counters.push(simulator.bus_counters()));
        counters
    }
}

const JOBS: u64 = 1500;

/// A name, a piece of the Verilog, and what takes its place. The pieces use only names that the hardware's
/// description gives, and none that the builder makes up.
type Breakage = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
const BREAKAGES: [Breakage; 24] = [
    ("a read burst is a beat too long", "m_axi_arlen = ", "m_axi_arlen = 8'd1 | "),
    ("a split burst is a beat short", "burst_end[1:0] : 2'd3", "burst_end[1:0] : 2'd2"),
    ("a burst crosses its page", " & ~crosses_page", ""),
    ("a strobe is dropped", "out_strb = ", "out_strb = 8'h7f & "),
    ("a strobe runs past the row", "? cycle_last_lane", "? cycle_last_lane | 3'd1"),
    ("WLAST is on every beat", "out_last = ", "out_last = 1'd1 | "),
    ("AWVALID waits for WREADY", ".out_valid(m_axi_awvalid),\n        .out_ready(m_axi_awready)\n    );", ".out_valid(has_burst), .out_ready(m_axi_awready)); assign m_axi_awvalid = has_burst & m_axi_wready;"),
    ("reads run ahead without credit", "has_credit <= words_on_credit", "has_credit <= 1'd1 | words_on_credit"),
    ("writes reserve no room", "<= reserved_after_tail != reserved_head", "<= 1'd1"),
    ("outstanding bursts are not counted", "may_admit = log_has_room & ", "may_admit = "),
    ("import passes export by a word", "(uop_buffer_word < ", "(uop_buffer_word <= 6'd1 + "),
    ("import keeps the last tile's progress", "else if (export_ends_tile) src_passed <= 5'd0;", ""),
    ("import starts with a buffer too many", "src_writable <= 2'd2", "src_writable <= 2'd3"),
    ("export does not wait for the kernel", "dst_produced <= 2'd0", "dst_produced <= 2'd1"),
    ("the kernel does not wait for its input", "has_buffer <= src_sequence", "has_buffer <= 1'd1 | src_sequence"),
    ("a halo goes stale from band to band", "offered_reuse_keeps = ~is_last_x & ", "offered_reuse_keeps = "),
    ("a halo's head is not passed on", "cycle_passes_head_on = ", "cycle_passes_head_on = 1'd0 & "),
    ("a row is not clipped at the tensor's edge", "row_overhangs = ", "row_overhangs = 1'd0 & "),
    ("reflect repeats the edge", "(before_at_source + ", "(before_at_source + 32'd0 * "),
    ("the realigner is primed a byte off", "first_is_early = in_first_byte < ", "first_is_early = in_first_byte <= "),
    ("a job is done before its last write", "is_complete & bus_is_quiet", "is_complete"),
    ("an abort does not drain", "has_failed & bus_is_quiet", "has_failed"),
    ("a read error is ignored", "r_error <= m_axi_rvalid", "r_error <= 1'd0 & m_axi_rvalid"),
    ("a write error is ignored", "b_error <= m_axi_bvalid", "b_error <= 1'd0 & m_axi_bvalid"),
];

#[rustfmt::skip]
const BLOCK_BREAKAGES: [Breakage; 10] = [
    ("a burst does not wait for its ring", "else request_valid <= ", "else request_valid <= request_is_full | "),
    ("a word is read before it has come", "access_valid <= ~access_has_words | ", "access_valid <= access_is_full | "),
    ("every tile frees its block", " & access_ends_block)", ")"),
    ("a block outlasts its band", "block_is_full | is_last_x", "block_is_full"),
    ("joined rows do not share their word", "shares_word = follows", "shares_word = 1'd0 & follows"),
    ("rows join though they lie apart", "run_is_open & measured_abuts", "run_is_open"),
    ("every burst starts where its run does", "split_tag_starts_run <= ", "split_tag_starts_run <= 1'd1 | "),
    ("a job ends with words in its ring", "is_flushed <= (", "is_flushed <= 1'd1 | ("),
    ("a patch needs a word that was not read again", "clipped_block_overhangs <= ", "clipped_block_overhangs <= 1'd0; if (1'd0) clipped_block_overhangs <= "),
    ("an older driver's job has the last one's block", "block_tiles_x <= next_blocks ? ", "block_tiles_x <= 1'd1 ? "),
];

#[rustfmt::skip]
const STRIP_BREAKAGES: [Breakage; 4] = [
    ("the sweep does not wait for its rows", "else in_turn_valid <= ", "else in_turn_valid <= in_turn_is_full | "),
    ("rows do not go round their slots", "src_filling_slot + 2'd1", "src_filling_slot + 2'd2"),
    ("a fifth row is let in", "dst_writable <= 3'd4", "dst_writable <= 3'd5"),
    ("an edge stops at the end of its word", "src_end_of_last_word <= ", "src_end_of_last_word <= 8'd0; else if (1'd0) src_end_of_last_word <= "),
];

fn survivors<'a>(subject: Subject, breakages: impl IntoIterator<Item = &'a Breakage>) -> Vec<&'static str> {
    let survives = |(name, piece, replacement): &&Breakage| {
        let circuit = subject.circuit();
        assert!(circuit.verilog.contains(piece), "the Verilog no longer has the piece for \"{name}\"");
        // Built outside the net, so that a mistake in a replacement does not count as caught.
        let broken = Circuit { verilog: circuit.verilog.replace(piece, replacement), ..circuit };
        Build::of_circuit(&subject.design(), broken.clone(), &Options::default()).unwrap();
        catch_unwind(AssertUnwindSafe(|| subject.soak(JOBS, &options(Profile::Hostile, 1), |_| broken.verilog))).is_ok()
    };
    breakages.into_iter().filter(survives).map(|(name, ..)| *name).collect()
}

#[test]
#[ignore = "make test-system runs it"]
fn the_even_breakages_are_caught() {
    assert_eq!(survivors(Subject::Tiles, BREAKAGES.iter().step_by(2)), [""; 0]);
}

#[test]
#[ignore = "make test-system runs it"]
fn the_odd_breakages_are_caught() {
    assert_eq!(survivors(Subject::Tiles, BREAKAGES.iter().skip(1).step_by(2)), [""; 0]);
}

#[test]
#[ignore = "make test-system runs it"]
fn the_breakages_of_blocks_and_strips_are_caught() {
    assert_eq!(survivors(Subject::Blocks, &BLOCK_BREAKAGES), [""; 0]);
    assert_eq!(survivors(Subject::Strips, &STRIP_BREAKAGES), [""; 0]);
}

/// This is also the run that shows that the breakages' jobs pass on whole hardware.
#[test]
#[ignore = "make test-system runs it"]
fn the_soak_reaches_95_percent_of_the_lines() {
    [Subject::Tiles, Subject::Blocks, Subject::Strips].into_iter().for_each(assert_covered);
}

fn assert_covered(subject: Subject) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let record = Some((Recording::Coverage, file.path().into()));
    subject.soak(JOBS, &Options { record, ..options(Profile::Hostile, 1) }, |verilog| verilog);

    // A point is a line such as `C '\x01f\x02design.v\x01l\x02123\x01…' COUNT`.
    let (points, verilog) = (fs::read_to_string(file).unwrap(), subject.circuit().verilog);
    let (points, lines) =
        (Vec::from_iter(points.lines().filter(|line| line.starts_with("C "))), Vec::from_iter(verilog.lines()));
    let line_of =
        |point: &str| point.split('\x01').find_map(|field| field.strip_prefix("l\x02")?.parse::<usize>().ok());
    let missed = Vec::from_iter(
        points.iter().filter(|point| point.ends_with(" 0")).map(|point| lines[line_of(point).unwrap() - 1].trim()),
    );
    println!("{subject:?}: {} of {} points were missed: {missed:#?}", missed.len(), points.len());
    assert!(points.len() > 1000 && 100 * missed.len() <= 5 * points.len());
}

fn synthesized(verilog: String) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dut.v"), verilog).unwrap();
    // Yosys has a model of every ECP5 cell but the block RAM, whose ports are a wire a bit.
    let buses = [("DIA", 18), ("DIB", 18), ("ADA", 14), ("ADB", 14), ("DOA", 18), ("DOB", 18)];
    let mut ram = fs::read_to_string(in_project("tests/system/dp16kd.v")).unwrap();
    for (bus, bits) in buses {
        ram = ram
            .replace(&format!("`{bus}"), &Vec::from_iter((0..bits).rev().map(|bit| format!("{bus}{bit}"))).join(", "));
    }
    let contents = String::from_iter((0..64).map(|row| format!("parameter INITVAL_{row:02X} = 0;")));
    fs::write(folder.path().join("ram.v"), ram.replace("`INITVALS", &contents)).unwrap();
    let script = "synth_ecp5 -top dut; select -assert-min 3 t:DP16KD; techmap -autoproc -map ram.v; \
        techmap -wb -autoproc -D NO_INCLUDES -map +/lattice/cells_sim_ecp5.v; \
        hierarchy -purge_lib -check -top dut; opt_expr; opt_clean -purge; write_verilog -noattr netlist.v";
    Tool::Yosys.run(Tool::Yosys.command().unwrap().current_dir(&folder).args(["-q", "-p", script, "dut.v"])).unwrap();
    fs::read_to_string(folder.path().join("netlist.v")).unwrap()
}

#[test]
#[ignore = "make test-system runs it"]
fn the_synthesized_netlist_gives_the_same_bytes_and_cycles() {
    let options = options(Profile::Hostile, 1);
    assert_eq!(Subject::Blocks.soak(80, &options, synthesized), Subject::Blocks.soak(80, &options, |verilog| verilog));
}
