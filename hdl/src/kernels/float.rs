//! Models of AMD's floating-point cores, with their ports and latency.
//!
//! They round to nearest, ties to even. A subnormal operand or result is a zero of its sign, and every NaN that they
//! make is the positive quiet one.

use tilewright_design::{FloatCore, FloatOperation};
use tilewright_rtl::{Bundle, Signal, bundle, concat};

/// Guard, round and sticky.
const LOW_BITS: u32 = 3;

pub(crate) fn core(core: &FloatCore) {
    let channel = |name: &str, bits| {
        (Signal::input(&format!("s_axis_{name}_tvalid"), 1), Signal::input(&format!("s_axis_{name}_tdata"), bits))
    };
    let format = Format { exponent_bits: [5, 8, 11][core.bits.ilog2() as usize - 4], bits: core.bits };
    let ((a_valid, a), (b_valid, b)) = (channel("a", core.bits), channel("b", core.bits));
    let enable = Signal::input("aclken", 1);
    let pipeline = |cuts| Pipeline { enable, registers: core.latency, cuts };
    let negated = |negates: Signal| b ^ concat([Signal::zero(core.bits - 1), negates]);
    let result = match core.operation {
        FloatOperation::Add => format.add(a, b, pipeline(6)),
        FloatOperation::Subtract => format.add(a, negated(Signal::high()), pipeline(6)),
        FloatOperation::AddOrSubtract => format.add(a, negated(channel("operation", 8).1.bit(0)), pipeline(6)),
        FloatOperation::Multiply => format.multiply(a, b, pipeline(4)),
        FloatOperation::Compare => pipeline(1).cut("result", format.compare(a, b, channel("operation", 8).1).resize(8)),
    };
    pipeline(1).cut("valid", a_valid & b_valid).output("m_axis_result_tvalid");
    result.output("m_axis_result_tdata");
}

/// Deals a core's registers out evenly over the places where its logic can be cut.
struct Pipeline {
    enable: Signal,
    registers: u32,
    cuts: u32,
}

impl Pipeline {
    fn cut<T: Bundle>(&mut self, name: &str, value: T) -> T {
        let here = self.registers / self.cuts;
        (self.registers, self.cuts) = (self.registers - here, self.cuts - 1);
        (1..=here).fold(value.named(name), |value, stage| value.staged(&format!("{name}{stage}"), self.enable))
    }
}

#[derive(Clone, Copy)]
struct Format {
    bits: u32,
    exponent_bits: u32,
}

bundle! {
    struct Float {
        sign: Signal,
        /// Biased, with two more bits, the top one a sign.
        exponent: Signal,
        /// With its leading one, or all zeros.
        significand: Signal,
        is_infinite: Signal,
        is_nan: Signal,
    }
}

bundle! {
    struct Sorted {
        large: Float,
        small: Float,
    }
}

bundle! {
    /// A number on its way to the result, with what the next stage needs beside it.
    struct Partial<T> {
        float: Float as "",
        with: T,
    }
}

bundle! {
    struct Addend {
        aligned: Signal,
        subtracts: Signal,
    }
}

impl Format {
    fn fraction_bits(self) -> u32 {
        self.bits - 1 - self.exponent_bits
    }

    fn unpack(self, float: Signal) -> Float {
        let (fraction, exponent) =
            (float.bits(0..self.fraction_bits()), float.bits(self.fraction_bits()..self.bits - 1));
        let is_special = !(!exponent).any();
        Float {
            sign: float.top_bit(),
            exponent: exponent.resize(self.exponent_bits + 2),
            significand: exponent.any().mux(concat([fraction, Signal::high()]), 0),
            is_infinite: is_special & !fraction.any(),
            is_nan: is_special & fraction.any(),
        }
    }

    /// Rounds a significand whose top bit is set, unless all are clear.
    fn pack(self, float: Float, mut pipeline: Pipeline) -> Signal {
        let dropped = float.significand.width() - 1 - self.fraction_bits();
        let (fraction, half) =
            (float.significand.bits(dropped..float.significand.width() - 1), float.significand.bit(dropped - 1));
        let rounds_up = half & (fraction.bit(0) | float.significand.bits(0..dropped - 1).any());
        let with = concat([fraction, float.exponent]).plus(rounds_up);
        let Partial { float, with: rounded } = pipeline.cut("rounded", Partial { float, with });

        let exponent = rounded.above_bit(self.fraction_bits());
        let is_zero = (!float.significand.top_bit() | exponent.top_bit() | !exponent.any()).named("is_zero");
        let is_infinite = float.is_infinite | (!is_zero & !exponent.under((1 << self.exponent_bits) - 1));
        let special = |top_of_fraction| {
            concat([Signal::zero(self.fraction_bits() - 1), top_of_fraction, Signal::ones(self.exponent_bits)])
        };
        let magnitude =
            (float.is_nan | is_infinite).mux(special(float.is_nan), (!is_zero).mux(rounded.resize(self.bits - 1), 0));
        pipeline.cut("result", concat([magnitude, float.sign & !float.is_nan]))
    }

    fn add(self, a: Signal, b: Signal, mut pipeline: Pipeline) -> Signal {
        let b_is_larger = a.resize(self.bits - 1).below(b.resize(self.bits - 1)).named("b_is_larger");
        let [large, small] =
            [(b, a, "larger"), (a, b, "smaller")].map(|(b, a, name)| self.unpack(b_is_larger.mux(b, a).named(name)));
        let Sorted { large, small } = pipeline.cut("sorted", Sorted { large, small });

        let width = large.significand.width() + LOW_BITS;
        let distance = (large.exponent - small.exponent).named("exponent_distance");
        let shifted =
            concat([Signal::zero(width + LOW_BITS), small.significand]).shift_right(distance).named("shifted");
        let is_inexact = distance.under(width.into()).mux(shifted.bits(0..width).any(), small.significand.any());
        let aligned = shifted.above_bit(width) | is_inexact.resize(width);
        let subtracts = large.sign ^ small.sign;
        let is_nan = large.is_nan | (large.is_infinite & small.is_infinite & subtracts);
        let with = Addend { aligned: aligned.resize(width + 1), subtracts };
        let Partial { float: large, with: Addend { aligned, subtracts } } =
            pipeline.cut("aligned", Partial { float: Float { is_nan, ..large }, with });

        let widened = concat([Signal::zero(LOW_BITS), large.significand, Signal::low()]);
        let significand = subtracts.mux(widened - aligned, widened + aligned);
        let float = Float { significand, exponent: large.exponent + 1, ..large };
        let Partial { float: mut sum, with: subtracts } = pipeline.cut("sum", Partial { float, with: subtracts });
        // Opposites cancel to a positive zero.
        sum.sign = sum.sign & (!subtracts | sum.significand.any());
        let mut zeros = Vec::new();
        for bit in (0..=width.ilog2()).rev() {
            let kept = width + 1 - (1 << bit);
            zeros.insert(0, !sum.significand.above_bit(kept).any());
            sum.significand = zeros[0]
                .mux(concat([Signal::zero(1 << bit), sum.significand.bits(0..kept)]), sum.significand)
                .named(&format!("normalized_by{}", 1 << bit));
        }
        let Partial { float: sum, with: zeros } = pipeline.cut("normal", Partial { float: sum, with: concat(zeros) });
        self.pack(Float { exponent: sum.exponent - zeros.resize(sum.exponent.width()), ..sum }, pipeline)
    }

    fn multiply(self, a: Signal, b: Signal, mut pipeline: Pipeline) -> Signal {
        let (a, b) = (self.unpack(a).named("a"), self.unpack(b).named("b"));
        let (width, is_infinite) = (a.significand.width(), a.is_infinite | b.is_infinite);
        let product = Float {
            sign: a.sign ^ b.sign,
            exponent: a.exponent + b.exponent - ((1 << (self.exponent_bits - 1)) - 1),
            significand: Signal::empty(),
            is_infinite,
            is_nan: a.is_nan | b.is_nan | (is_infinite & !(a.significand.top_bit() & b.significand.top_bit())),
        };
        // Halves, so that each product of single precision is one multiplier of an FPGA.
        let halves =
            |whole: Signal| [whole.bits(0..width / 2), whole.above_bit(width / 2)].map(|half| half.resize(width + 1));
        let parts = halves(a.significand).into_iter().flat_map(|a| halves(b.significand).map(|b| a * b));
        let Partial { float: product, with: parts } =
            pipeline.cut("parts", Partial { float: product, with: Vec::from_iter(parts) });

        let weighted = parts
            .iter()
            .zip([0, 1, 1, 2])
            .map(|(&part, halves)| concat([Signal::zero(halves * (width / 2)), part]).resize(2 * width));
        let with = weighted.fold(Signal::zero(2 * width), |sum, part| sum + part);
        let Partial { float: product, with: whole } = pipeline.cut("product", Partial { float: product, with });
        let significand = whole.top_bit().mux(whole, concat([Signal::low(), whole.bits(0..2 * width - 1)]));
        self.pack(Float { significand, exponent: product.exponent.plus(whole.top_bit()), ..product }, pipeline)
    }

    /// Bits 3, 4 and 5 of `operation` ask for less, equal and greater. With none, it asks for unordered.
    fn compare(self, a: Signal, b: Signal, operation: Signal) -> Signal {
        let (a, b) = (self.unpack(a).named("a"), self.unpack(b).named("b"));
        // A number whose order is that of the floats, with both zeros alike.
        let rank = |float: &Float| {
            let magnitude = concat([float.significand, float.exponent]);
            let is_negative = float.sign & float.significand.top_bit();
            concat([is_negative.mux(!magnitude, magnitude), !is_negative])
        };
        let ([less, equal, greater], (left, right)) = ([3, 4, 5].map(|bit| operation.bit(bit)), (rank(&a), rank(&b)));
        let if_ordered = (less & left.below(right)) | (equal & left.equals(right)) | (greater & right.below(left));
        (a.is_nan | b.is_nan).mux(!equal & !(less ^ greater), if_ordered)
    }
}
