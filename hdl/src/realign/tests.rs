//! The three blocks together, against a copy of bytes. No table of cycles is modelled: only what must come out.

use fastrand::Rng;
use tilewright_rtl::{
    Flow, Interface, Signal, Stream, WithSideband, bundle, concat, elaborate, reset_input, with_reset,
};
use tilewright_testbench::{Item, Pace, Sink, Source as Producer, Testbench, simulate};

use super::{MicroOp, Move, Source, Transfer, decode, realign, sequence};
use crate::walk::Tag;

const ROW_FIELDS: [&str; 8] =
    ["buffer_word", "first_byte", "last_byte", "last_word", "source_lane", "is_blank", "ends_tile", "forbids_prefetch"];
const WORD_FIELDS: [&str; 4] = ["data", "lanes", "buffer_word", "ends_tile"];
const PADDING: u8 = 0xa5;
const MOST_WORDS: usize = 5;
const ROWS: usize = 120;

bundle! {
    struct Word {
        data: Signal,
    }
}

bundle! {
    struct Output {
        data: Signal,
        lanes: Signal,
        buffer_word: Signal,
        ends_tile: Signal,
    }
}

/// The realigner, from the stream `row` to the stream `out`. Its source is the stream `word`, or a buffer in which each
/// byte holds the low bits of its own address.
fn realigner(source: Source, word_bytes: u32) -> Testbench {
    let (bench, ()) = simulate!(|| {
        let (lane_bits, bit, none) = (word_bytes.ilog2(), Signal::low(), Signal::empty());
        let shape = Transfer {
            tag: Tag { operand: none, sequence: none },
            buffer_word: Signal::zero(8),
            first_byte: Signal::zero(lane_bits + 3),
            last_byte: Signal::zero(lane_bits + 3),
            last_word: Signal::zero(3),
            source_lane: Signal::zero(lane_bits),
            is_blank: bit,
            is_patch: none,
            ends_tile: bit,
            is_preloaded: none,
            forbids_prefetch: bit,
        };
        let rows = Stream::input("row", &shape)
            .map(|row| WithSideband { item: Transfer { is_preloaded: bit, ..row }, sideband: () });
        let uops = decode(sequence(rows, source)).map(|uop| uop.item);
        let moves = supply(uops, source, word_bytes);
        let words =
            realign(moves, |_| Signal::constant(8, PADDING.into()).replicate(word_bytes)).filter(|word| word.uop.emits);
        let words = words.map(|word| Output {
            data: word.data,
            lanes: word.uop.lanes,
            buffer_word: word.uop.buffer_word,
            ends_tile: word.uop.ends_tile,
        });
        words.fifo("results", "Has room for every word of a run.", 1024).expose("out");
    });
    bench
}

fn supply(uops: Stream<MicroOp>, source: Source, word_bytes: u32) -> Flow<Move<()>> {
    let MicroOp { takes, prefetches, buffer_word, .. } = uops.data;
    let words = Stream::input("word", &Word { data: Signal::zero(8 * word_bytes) });
    // For a buffer, a word of the stream stalls the realigner and is what a cycle gets that reads nothing.
    let (uops, word) =
        uops.join_when("supplied", words, if source == Source::Bus { takes | prefetches } else { Signal::high() });
    let byte = |lane: u32| concat([Signal::constant(word_bytes.ilog2(), lane.into()), buffer_word]).resize(8);
    let word = if source == Source::Bus { word.data } else { takes.mux(concat((0..word_bytes).map(byte)), word.data) };
    uops.into_flow().map(|uop| Move { uop, sideband: (), word, preloaded: Signal::empty() })
}

#[derive(Clone, Copy)]
struct Row {
    buffer_word: usize,
    first_byte: usize,
    last_byte: usize,
    words: usize,
    source_lane: usize,
    is_blank: bool,
    ends_tile: bool,
    forbids_prefetch: bool,
}

impl Row {
    /// Only an import has whole words of padding.
    fn random(rng: &mut Rng, source: Source, word_bytes: usize) -> Self {
        let words = rng.usize(1..=MOST_WORDS);
        let first_words = if source == Source::Bus && rng.bool() { words } else { 1 };
        let first_byte = rng.usize(..first_words * word_bytes);
        let last_byte = rng.usize(first_byte..words * word_bytes);
        Self {
            buffer_word: rng.usize(..240),
            first_byte,
            last_byte,
            words: if source == Source::Bus { words } else { last_byte / word_bytes + 1 },
            source_lane: rng.usize(..word_bytes),
            is_blank: rng.u8(..10) == 0,
            ends_tile: rng.bool(),
            forbids_prefetch: rng.u8(..5) == 0,
        }
    }

    fn item(self) -> Item {
        let numbers = [self.buffer_word, self.first_byte, self.last_byte, self.words - 1, self.source_lane];
        let flags = [self.is_blank, self.ends_tile, self.forbids_prefetch];
        numbers.map(|number| number as u128).into_iter().chain(flags.map(u128::from)).collect()
    }

    /// The words that it takes, whose other bytes must not come through.
    fn source_words(self, word_bytes: usize) -> usize {
        if self.is_blank { 0 } else { (self.source_lane + self.last_byte - self.first_byte) / word_bytes + 1 }
    }

    /// Its destination words, given the bytes of its source words.
    fn model(self, source: &[u8], word_bytes: usize) -> Vec<Item> {
        let is_data = |byte: usize| !self.is_blank && (self.first_byte..=self.last_byte).contains(&byte);
        let word = |index: usize| {
            let bytes = index * word_bytes..(index + 1) * word_bytes;
            let data = bytes
                .clone()
                .map(|byte| if is_data(byte) { source[self.source_lane + byte - self.first_byte] } else { PADDING });
            let lanes = bytes.rev().fold(0, |lanes, byte| lanes << 1 | u128::from(is_data(byte)));
            vec![
                pack(data),
                lanes,
                (self.buffer_word + index) as u128,
                (self.ends_tile && index + 1 == self.words).into(),
            ]
        };
        (0..self.words).map(word).collect()
    }
}

fn pack(bytes: impl DoubleEndedIterator<Item = u8>) -> u128 {
    bytes.rev().fold(0, |word, byte| word << 8 | u128::from(byte))
}

/// Also returns how many of `words` were taken.
fn run(bench: &mut Testbench, rows: &[Row], words: &[Item], paces: [Pace; 2], rng: &mut Rng) -> (Sink<'static>, usize) {
    let rows = Vec::from_iter(rows.iter().map(|row| row.item()));
    let (mut words, mut sink) =
        (Producer::new("word", &["data"], words, paces[1]), Sink::new("out", &WORD_FIELDS, Pace::Always));
    bench.run(rng, &mut [&mut Producer::new("row", &ROW_FIELDS, &rows, paces[0]), &mut words], &mut [&mut sink]);
    (sink, words.cycles.len())
}

const PACES: [[Pace; 2]; 3] =
    [[Pace::Always, Pace::Always], [Pace::Sometimes(25), Pace::Always], [Pace::Sometimes(70), Pace::Sometimes(50)]];

#[test]
fn rows_from_the_bus_are_moved_and_padded() {
    let mut rng = Rng::with_seed(1);
    for word_bytes in [4, 8, 16] {
        let mut bench = realigner(Source::Bus, word_bytes as u32);
        for paces in PACES {
            let rows = Vec::from_iter((0..ROWS).map(|_| Row::random(&mut rng, Source::Bus, word_bytes)));
            let (mut words, mut expected) = (Vec::new(), Vec::new());
            for row in &rows {
                let source = Vec::from_iter((0..row.source_words(word_bytes) * word_bytes).map(|_| rng.u8(..)));
                words.extend(source.chunks(word_bytes).map(|word| vec![pack(word.iter().copied())]));
                expected.extend(row.model(&source, word_bytes));
            }
            let (sink, taken) = run(&mut bench, &rows, &words, paces, &mut rng);
            assert_eq!((sink.items, taken), (expected, words.len()), "{word_bytes} bytes, {paces:?}");
        }
    }
}

#[test]
fn rows_from_a_buffer_are_moved_with_their_strobes() {
    let mut rng = Rng::with_seed(2);
    for word_bytes in [4, 8, 16] {
        let mut bench = realigner(Source::Buffer, word_bytes as u32);
        for paces in PACES {
            let rows = Vec::from_iter((0..ROWS).map(|_| Row::random(&mut rng, Source::Buffer, word_bytes)));
            let noise = Vec::from_iter((0..ROWS * (MOST_WORDS + 1)).map(|_| vec![rng.u128(..)]));
            let expected = rows.iter().filter(|row| !row.is_blank).flat_map(|row| {
                let addresses =
                    row.buffer_word * word_bytes..(row.buffer_word + row.source_words(word_bytes)) * word_bytes;
                row.model(&Vec::from_iter(addresses.map(|address| address as u8)), word_bytes)
            });
            // Here `buffer_word` is the source's, and a byte from the wrong word has the wrong value.
            let without_address = |word: Item| [word[0], word[1], word[3]];
            let (sink, _) = run(&mut bench, &rows, &noise, paces, &mut rng);
            assert_eq!(
                Vec::from_iter(sink.items.into_iter().map(without_address)),
                Vec::from_iter(expected.map(without_address))
            );
        }
    }
}

/// The row of the example at the top of this module, which takes three source words and makes three.
#[test]
fn a_row_is_primed_in_the_idle_cycle_of_the_row_before() {
    let (mut rng, mut bench) = (Rng::with_seed(3), realigner(Source::Bus, 4));
    for (forbids_prefetch, gaps) in [(false, 0), (true, 9)] {
        let row = Row {
            buffer_word: 0,
            first_byte: 1,
            last_byte: 9,
            words: 3,
            source_lane: 3,
            is_blank: false,
            ends_tile: false,
            forbids_prefetch,
        };
        let (sink, taken) = run(&mut bench, &[row; 10], &vec![vec![0]; 30], PACES[0], &mut rng);
        assert_eq!((sink.items.len(), taken, sink.gaps()), (30, 30, gaps));
    }
}
