//! Each block against a model on lists, at every pace of its two ends.

use fastrand::Rng;
use tilewright_testbench::{Item, Pace, Sink, Source, Testbench, simulate};

use crate::{Depth, Interface, Signal, Stream, bundle, elaborate, reset_input, with_reset};

const FIELDS: [&str; 2] = ["value", "count"];
const ITEMS: usize = 120;

bundle! {
    struct Payload {
        value: Signal,
        count: Signal,
    }
}

fn input(name: &str) -> Stream<Payload> {
    Stream::input(name, &Payload { value: Signal::zero(8), count: Signal::zero(2) })
}

fn random_items(rng: &mut Rng) -> Vec<Item> {
    (0..ITEMS).map(|_| vec![rng.u128(..256), rng.u128(..4)]).collect()
}

/// A block from the stream `in` to the stream `out`.
struct Block {
    bench: Testbench,
    depth: Depth,
    rng: Rng,
}

impl Block {
    fn new(block: impl FnOnce(Stream<Payload>) -> Stream<Payload>) -> Self {
        let (bench, depth) = simulate!(|| {
            let out = block(input("in"));
            out.expose("out");
            out.depth()
        });
        Self { bench, depth, rng: Rng::with_seed(1) }
    }

    /// Returns the cycle in which each item was taken, and what came out.
    fn run(&mut self, items: &[Item], (offers, takes): (Pace, Pace)) -> (Vec<u64>, Sink<'static>) {
        let (mut source, mut sink) = (Source::new("in", &FIELDS, items, offers), Sink::new("out", &FIELDS, takes));
        self.bench.reset();
        self.bench.run(&mut self.rng, &mut [&mut source], &mut [&mut sink]);
        (source.cycles, sink)
    }

    /// What it makes of each item is what `model` does, and no item is unsteady.
    #[track_caller]
    fn assert_follows(&mut self, model: impl Fn(&Item) -> Vec<Item>) {
        for paces in Pace::PAIRS {
            let items = random_items(&mut self.rng);
            let (taken, sink) = self.run(&items, paces);
            assert_eq!(sink.items, Vec::from_iter(items.iter().flat_map(&model)), "{paces:?}");
            assert!(taken.len() == items.len() && !sink.saw_unsteady_item, "{paces:?}");
        }
    }

    /// It gives an item in every cycle, and has the latency and capacity that it reports.
    #[track_caller]
    fn assert_depth(&mut self, latency: u32, capacity: u32) {
        assert_eq!(self.depth, Depth { latency, capacity, is_half_rate: false });
        let items = random_items(&mut self.rng);
        let (taken, sink) = self.run(&items, (Pace::Always, Pace::Always));
        assert_eq!((sink.cycles[0] - taken[0], sink.gaps()), (latency.into(), 0));
        assert_eq!(self.run(&items, (Pace::Always, Pace::Never)).0.len(), capacity as usize);
    }

    #[track_caller]
    fn assert_buffers(&mut self, latency: u32, capacity: u32) {
        self.assert_follows(|item| vec![item.clone()]);
        self.assert_depth(latency, capacity);
    }
}

#[test]
fn a_stage_holds_one_item_for_a_cycle() {
    Block::new(|stream| stream.stage("stage")).assert_buffers(1, 1);
}

#[test]
fn a_skid_buffer_holds_one_item_and_takes_no_cycle() {
    Block::new(|stream| stream.skid("skid")).assert_buffers(0, 1);
}

#[test]
fn stages_at_half_rate_pass_an_item_in_every_other_cycle_and_need_no_skid_buffer() {
    let mut block = Block::new(|stream| stream.at_half_rate().stage("a").skid("b").stage("c"));
    assert_eq!(block.depth, Depth { latency: 2, capacity: 2, is_half_rate: true });
    block.assert_follows(|item| vec![item.clone()]);
    let items = random_items(&mut block.rng);
    let (taken, sink) = block.run(&items, (Pace::Always, Pace::Always));
    assert!(sink.cycles.into_iter().eq((0..ITEMS as u64).map(|item| taken[0] + 2 + 2 * item)));
}

#[test]
fn a_fifo_holds_its_depth_and_one_more() {
    for depth in [2, 4, 16] {
        Block::new(|stream| stream.fifo("fifo", "A FIFO.", depth)).assert_buffers(2, depth + 1);
    }
    Block::new(|stream| stream.fifo("fifo", "A FIFO.", 1)).assert_follows(|item| vec![item.clone()]);
}

#[test]
fn depths_add_up() {
    Block::new(|stream| stream.skid("a").stage("b").fifo("c", "A FIFO.", 4).skid("d").stage("e")).assert_buffers(4, 9);
}

/// A consumer that waits for `valid` would otherwise never be ready for an item that it is not shown.
#[test]
fn a_filter_takes_what_it_drops() {
    let mut filter = Block::new(|stream| stream.filter("odd", |item| item.value.bit(0)));
    filter.assert_follows(|item| Vec::from_iter((item[0] % 2 == 1).then(|| item.clone())));
    assert_eq!(filter.run(&[vec![2, 0], vec![4, 0], vec![5, 0]], (Pace::Always, Pace::Never)).0.len(), 2);
}

#[test]
fn a_loop_repeats_each_item_with_no_gap() {
    let mut block = Block::new(|stream| {
        let Payload { value, count } = stream.data;
        let iterations = stream.repeat("loop", count, value, |_, &at| at + 3);
        iterations.map(|iteration| Payload { value: iteration.cursor, count: iteration.is_last.resize(2) })
    });
    block.assert_follows(|item| {
        (0..=item[1]).map(|index| vec![(item[0] + 3 * index) % 256, (index == item[1]).into()]).collect()
    });
    block.assert_depth(1, 1);
}

#[test]
fn a_loop_can_use_up_several_at_a_time() {
    let mut block = Block::new(|stream| {
        let (extra, first) = (stream.data.count.resize(4).times(5), Signal::zero(2));
        let iterations = stream.repeat_by("loop", extra, first, |_, &at| (Signal::narrowest(5), at + 1));
        iterations.map(|iteration| Payload { count: iteration.cursor, ..iteration.item })
    });
    block.assert_follows(|item| (0..=item[1]).map(|index| vec![item[0], index]).collect());
}

#[test]
fn an_item_is_repeated_while_a_condition_holds() {
    let mut block = Block::new(|stream| {
        let index = Signal::state("index", 2, 0);
        let again = !index.equals(stream.data.count);
        let repeated = stream.repeat_while("repeated", again);
        index.when(repeated.is_taken(), again.mux(index + 1, 0));
        repeated.map(|item| Payload { count: index, ..item })
    });
    block.assert_follows(|item| (0..=item[1]).map(|index| vec![item[0], index]).collect());
}

/// The low bits of each item's value are the time from which it is allowed.
#[test]
fn a_gate_and_a_waiting_stage_hold_items_until_they_are_allowed() {
    let items = Vec::from_iter([0, 9, 9, 10, 30, 31, 33, 60].map(|time| vec![time, 0]));
    for (is_staged, times) in [(false, [0, 9, 10, 11, 30, 31, 33, 60]), (true, [1, 10, 11, 12, 31, 32, 34, 61])] {
        let mut block = Block::new(|stream| {
            let now = Signal::counter("now", 12, Signal::high());
            let is_due = |item: &Payload| !now.below(item.value.resize(6));
            let is_open = is_due(&stream.data);
            if is_staged { stream.wait_until("waiting", is_due) } else { stream.gate("gate", is_open) }
        });
        let start = block.bench.cycles() + 2;
        let (_, sink) = block.run(&items, (Pace::Always, Pace::Always));
        assert_eq!(
            (sink.items, Vec::from_iter(sink.cycles.iter().map(|cycle| cycle - start))),
            (items.clone(), times.into())
        );
        block.assert_follows(|item| vec![item.clone()]);
    }
}

#[test]
fn a_fork_gives_every_item_to_both_consumers() {
    let (mut bench, ()) = simulate!(|| {
        let [left, right] = input("in").fork(["to_left", "to_right"]);
        left.skid("left_skid").expose("left");
        right.stage("right_stage").expose("right");
    });
    let mut rng = Rng::with_seed(2);
    for (offers, takes) in Pace::PAIRS {
        let items = random_items(&mut rng);
        let [mut left, mut right] = ["left", "right"].map(|name| Sink::new(name, &FIELDS, takes));
        bench.run(&mut rng, &mut [&mut Source::new("in", &FIELDS, &items, offers)], &mut [&mut left, &mut right]);
        assert_eq!((left.items, right.items), (items.clone(), items));
    }
}

#[test]
fn a_join_takes_a_partner_only_for_the_items_that_need_one() {
    let (mut bench, ()) = simulate!(|| {
        let stream = input("in");
        let needs = stream.data.count.bit(0);
        let (joined, partner) = stream.join_when("joined", input("other"), needs);
        joined.map(|item| Payload { value: needs.mux(partner.value, item.value), ..item }).expose("out");
    });
    let mut rng = Rng::with_seed(3);
    for (offers, takes) in Pace::PAIRS {
        let (items, partners) = (random_items(&mut rng), random_items(&mut rng));
        let (mut other, mut sink) =
            (Source::new("other", &FIELDS, &partners, offers), Sink::new("out", &FIELDS, takes));
        bench.run(&mut rng, &mut [&mut Source::new("in", &FIELDS, &items, offers), &mut other], &mut [&mut sink]);

        let mut unused = partners.iter();
        let expected =
            items.iter().map(|item| vec![if item[1] % 2 == 1 { unused.next().unwrap()[0] } else { item[0] }, item[1]]);
        assert_eq!(sink.items, Vec::from_iter(expected));
        assert_eq!(other.cycles.len(), ITEMS - unused.len());
    }
}

#[test]
fn a_flow_has_the_latency_that_it_reports() {
    let mut block = Block::new(|stream| {
        let slow = stream.stage("taken").into_flow();
        let fast = slow.with(slow.data.count);
        let slow = slow.map(|item| item.value + 1).delay("first", 2).map(|value| value * value).stage("square");
        let sums = fast.align("count", slow.latency()).zip(slow, |count, value| Payload { value, count });
        sums.filter(|item| item.count.any()).fifo("results", "A FIFO.", 128)
    });
    block.assert_follows(|item| Vec::from_iter((item[1] > 0).then(|| vec![(item[0] + 1).pow(2) % 256, item[1]])));
    let (taken, sink) = block.run(&[vec![1, 1]], (Pace::Always, Pace::Always));
    assert_eq!((block.depth.latency, sink.cycles[0] - taken[0]), (6, 6));
}
