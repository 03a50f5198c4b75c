//! The splitter against the rule at the top of its file, and against AXI's own rules.

use fastrand::Rng;
use tilewright_rtl::{Interface, Signal, Stream, elaborate, reset_input, with_reset};
use tilewright_testbench::{Item, Pace, Sink, Source, simulate};

use super::{Run, split_into_bursts};

const FIELDS: [&str; 3] = ["tag", "word", "extra_words"];

/// The bursts of a run, worked out word by word.
fn model(run: &Item, max_burst: u128, page_words: u128) -> Vec<Item> {
    let (tag, first, last) = (run[0], run[1], run[1] + run[2]);
    let is_legal = last - first < max_burst && first / page_words == last / page_words;
    let words = Vec::from_iter(first..=last);
    let bursts = words.chunk_by(|_, next| is_legal || next % max_burst != 0);
    bursts.map(|burst| vec![tag, burst[0], burst.len() as u128 - 1]).collect()
}

#[test]
fn runs_become_legal_bursts_at_one_a_cycle() {
    let mut rng = Rng::with_seed(1);
    // The longest burst, the bytes of a word, and the bits of a run's length: runs longer and shorter than a burst.
    for (max_burst, word_bytes, length_bits) in
        [(1, 4, 2), (4, 8, 5), (16, 64, 7), (64, 64, 8), (256, 4, 6), (256, 16, 10)]
    {
        let (mut bench, ()) = simulate!(|| {
            let shape = Run { tag: Signal::zero(3), word: Signal::zero(20), extra_words: Signal::zero(length_bits) };
            let bursts = split_into_bursts(Stream::input("run", &shape), max_burst, word_bytes)
                .map(|burst| burst.map_tag(|tag| tag.of_run));
            bursts.map(|burst| Run { extra_words: burst.extra_words.resize(8), ..burst }).expose("burst");
        });
        let (max_burst, page_words) = (u128::from(max_burst), u128::from(4096 / word_bytes));
        for paces @ (offers, takes) in Pace::PAIRS {
            let runs = Vec::from_iter((0..150).map(|_| {
                // Most runs end near the end of a page, and many are about as long as a burst.
                let extra =
                    [rng.u128(..), rng.u128(..3), max_burst + rng.u128(..3) - 1][rng.usize(..3)] % (1 << length_bits);
                let back = [rng.u128(..page_words), extra + rng.u128(..3), rng.u128(..=extra)][rng.usize(..3)];
                vec![rng.u128(..8), rng.u128(30..60) * page_words - back, extra]
            }));
            let mut sink = Sink::new("burst", &FIELDS, takes);
            bench.run(&mut rng, &mut [&mut Source::new("run", &FIELDS, &runs, offers)], &mut [&mut sink]);

            assert_eq!(sink.items, Vec::from_iter(runs.iter().flat_map(|run| model(run, max_burst, page_words))));
            assert!(
                sink.items.iter().all(|burst| burst[2] < max_burst && burst[1] % page_words + burst[2] < page_words)
            );
            assert!(!sink.saw_unsteady_item && (sink.gaps() == 0 || !matches!(paces, (Pace::Always, Pace::Always))));
        }
    }
}
