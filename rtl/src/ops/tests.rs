//! Random expressions against plain arithmetic. The same seed gives the same expression whatever its leaves are made
//! of, so each is tried as hardware, as constants that fold at once, and as constants that only a wire reveals later.

use fastrand::Rng;
use tilewright_testbench::simulate;

use crate::{Signal, concat, elaborate, module, one_hot, reset_input, select, with_reset};

const WIDTHS: [u32; 10] = [1, 1, 2, 3, 7, 8, 8, 16, 33, 64];
const MOST_BITS: u32 = 100;
const OPERATIONS: usize = 150;
/// The sets of input values that each expression is tried on.
const VECTORS: usize = 24;

/// A signal, and what it must be for each set of inputs.
#[derive(Clone)]
struct Term {
    signal: Signal,
    values: Vec<u128>,
}

fn mask(width: u32) -> u128 {
    (1 << width) - 1
}

fn signed(value: u128, width: u32) -> i128 {
    if width > 0 && value >> (width - 1) == 1 { value as i128 - (1 << width) } else { value as i128 }
}

/// Corners are as likely as anything else.
fn random_value(rng: &mut Rng, width: u32) -> u128 {
    [0, 1, u128::MAX, mask(width) >> 1, !(mask(width) >> 1), rng.u128(..8), rng.u128(..), rng.u128(..)][rng.usize(..8)]
        & mask(width)
}

impl Term {
    fn new(signal: Signal, value: impl Fn(usize) -> u128) -> Self {
        Self { signal, values: (0..VECTORS).map(|vector| value(vector) & mask(signal.width())).collect() }
    }

    fn resize(&self, width: u32) -> Self {
        Self::new(self.signal.resize(width), |vector| self.values[vector])
    }

    fn signed(&self, vector: usize) -> i128 {
        signed(self.values[vector], self.signal.width())
    }
}

/// One more operation on `terms`.
fn operation(rng: &mut Rng, terms: &[Term]) -> Term {
    let [a, other, third] = [(); 3].map(|()| &terms[rng.usize(..terms.len())]);
    let (x, width) = (a.signal, a.signal.width());
    // An operand of the same width, a bit, a short number and a constant.
    let (b, bit, short) = (other.resize(width), third.resize(1), third.resize(third.signal.width().min(7)));
    let (number, new_width) = (random_value(rng, width.clamp(1, 63) + 1) as u64, rng.u32(..=MOST_BITS));
    let (from, to) = (rng.u32(..=width), rng.u32(..=width));
    let (from, to, small) = (from.min(to), from.max(to), rng.u64(1..40));
    let (p, q, r) = (|v: usize| a.values[v], |v: usize| b.values[v], |v: usize| other.values[v]);
    let shift = |v: usize| short.values[v] as u32;

    match rng.u32(..34) {
        0 => Term::new(x & b.signal, |v| p(v) & q(v)),
        1 => Term::new(x | b.signal, |v| p(v) | q(v)),
        2 => Term::new(x ^ b.signal, |v| p(v) ^ q(v)),
        3 => Term::new(!x, |v| !p(v)),
        4 => Term::new(x + b.signal, |v| p(v) + q(v)),
        5 => Term::new(x - b.signal, |v| p(v).wrapping_sub(q(v))),
        6 => Term::new(x * b.signal, |v| p(v).wrapping_mul(q(v))),
        7 => Term::new(x + number, |v| p(v) + u128::from(number)),
        8 => Term::new(x.minus(other.signal), |v| p(v).wrapping_sub(r(v))),
        9 => Term::new(x.times(number), |v| p(v).wrapping_mul(number.into())),
        10 => Term::new(short.signal.divided_by(small).resize(7), |v| short.values[v] / u128::from(small)),
        11 => Term::new(x.equals(other.signal), |v| (p(v) == r(v)).into()),
        12 => Term::new(x.below(other.signal), |v| (p(v) < r(v)).into()),
        13 => Term::new(x.is(number), |v| (p(v) == number.into()).into()),
        14 => Term::new(x.under(number), |v| (p(v) < number.into()).into()),
        15 => Term::new(x.any(), |v| (p(v) != 0).into()),
        16 => Term::new(x.shift_left(short.signal), |v| p(v) << shift(v)),
        17 => Term::new(x.shift_right(short.signal), |v| p(v) >> shift(v)),
        18 => Term::new(bit.signal.mux(x, b.signal), |v| if bit.values[v] == 1 { p(v) } else { q(v) }),
        19 => Term::new(x.bits(from..to), |v| p(v) >> from),
        20 => Term::new(x.top_bit(), |v| (a.signed(v) < 0).into()),
        21 => a.resize(new_width),
        22 => Term::new(concat([short.signal, x]).resize(MOST_BITS.min(width + 7)), |v| {
            p(v) << short.signal.width() | short.values[v]
        }),
        23 => Term::new(bit.signal.replicate(new_width), |v| bit.values[v] * mask(new_width)),
        24 => {
            let (index, options) = (third.resize(2), [a, other, &short, &bit]);
            Term::new(select(index.signal, options.map(|term| term.signal)), |v| {
                options[index.values[v] as usize].values[v]
            })
        }
        25 => {
            Term::new(
                one_hot([(bit.signal, x), (!bit.signal, b.signal)]),
                |v| if bit.values[v] == 1 { p(v) } else { q(v) },
            )
        }
        26 => Term::new(x.as_signed().resize(new_width).as_unsigned(), |v| a.signed(v) as u128),
        27 => Term::new(x.as_signed().below(other.signal.as_signed()), |v| (a.signed(v) < other.signed(v)).into()),
        28 => {
            let (left, right) = (a.resize(width.min(50)), other.resize(other.signal.width().min(50)));
            let product = left.signal.as_signed().product(right.signal.as_signed());
            Term::new(product.as_unsigned(), |v| (left.signed(v) * right.signed(v)) as u128)
        }
        29 => Term::new(x.as_signed().shift_right(short.signal).as_unsigned(), |v| (a.signed(v) >> shift(v)) as u128),
        30 => Term::new(x.as_signed().magnitude(), |v| a.signed(v).unsigned_abs()),
        31 => {
            Term::new((-x.as_signed() - b.signal.as_signed()).as_unsigned(), |v| (-a.signed(v) - b.signed(v)) as u128)
        }
        32 => Term::new(short.signal.to_signed().below(x.as_signed()), |v| {
            ((short.values[v] as i128) < a.signed(v)).into()
        }),
        _ => {
            Term::new(crate::Signed::constant(9, small as i64 - 20).as_unsigned(), |_| (i128::from(small) - 20) as u128)
        }
    }
}

/// Grows an expression from `leaves`. Some of its terms get a name, a wire or a module, since each is printed
/// differently.
fn expression(seed: u64, mut terms: Vec<Term>) -> Vec<Term> {
    let (mut rng, leaves) = (Rng::with_seed(seed), terms.len());
    for index in 0..OPERATIONS {
        let (name, disguise) = (format!("term{index}"), rng.u32(..10));
        // Half of the operands are recent ones, so that expressions grow deep.
        let pool = if rng.bool() { &terms[terms.len() - 4..] } else { &terms[..] };
        let mut term = match disguise {
            0 => module(&name, "One operation.", || operation(&mut rng, pool)),
            _ => operation(&mut rng, pool),
        };
        if disguise == 1 {
            term.signal.named(&name);
        } else if disguise == 2 && !term.signal.is_constant() {
            let wire = Signal::wire(&name, term.signal.width());
            wire.drive(std::mem::replace(&mut term.signal, wire));
        }
        terms.push(term);
    }
    terms.split_off(leaves)
}

#[derive(Clone, Copy)]
enum Leaf {
    Input,
    Constant,
    ConstantBehindWire,
}

/// Also returns the name and values of each input.
fn leaves(rng: &mut Rng, kinds: &[Leaf]) -> (Vec<Term>, Vec<(String, Vec<u128>)>) {
    let mut inputs = Vec::new();
    let terms = WIDTHS.iter().enumerate().map(|(index, &width)| {
        let (name, values) = (format!("leaf{index}"), Vec::from_iter((0..VECTORS).map(|_| random_value(rng, width))));
        let constant = Signal::constant(width, values[0] as u64);
        match kinds[rng.usize(..kinds.len())] {
            Leaf::Input => {
                inputs.push((name.clone(), values.clone()));
                Term { signal: Signal::input(&name, width), values }
            }
            Leaf::Constant => Term::new(constant, |_| values[0]),
            Leaf::ConstantBehindWire => {
                let wire = Signal::wire(&name, width);
                wire.drive(constant);
                Term::new(wire, |_| values[0])
            }
        }
    });
    (terms.collect(), inputs)
}

fn assert_verilog_computes(seeds: std::ops::Range<u64>, kinds: &[Leaf]) {
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let (mut bench, (inputs, outputs)) = simulate!(|| {
            let (leaves, inputs) = leaves(&mut rng, kinds);
            // A term that is no output may stand inside another's expression.
            let mut outputs = expression(seed, leaves);
            outputs.retain(|term| term.signal.width() > 0 && rng.u32(..3) == 0);
            outputs.iter().enumerate().for_each(|(index, term)| term.signal.output(&format!("result{index}")));
            (inputs, outputs)
        });
        for vector in 0..VECTORS {
            inputs.iter().for_each(|(name, values)| bench.set(name, values[vector]));
            bench.cycle();
            for (index, term) in outputs.iter().enumerate() {
                assert_eq!(bench.get(&format!("result{index}")), term.values[vector], "result{index} of seed {seed}");
            }
        }
    }
}

#[test]
fn the_verilog_of_an_expression_computes_it() {
    assert_verilog_computes(0..40, &[Leaf::Input]);
}

#[test]
fn so_it_does_where_some_operands_are_constants() {
    assert_verilog_computes(40..100, &[Leaf::Input, Leaf::Input, Leaf::Constant, Leaf::ConstantBehindWire]);
}

#[test]
fn an_expression_of_constants_folds_to_its_value() {
    for seed in 0..300 {
        elaborate("dut", "", || {
            for term in expression(seed, leaves(&mut Rng::with_seed(seed), &[Leaf::Constant]).0) {
                assert_eq!(term.signal.value(), Some(term.values[0].into()), "seed {seed}");
            }
        });
    }
}
