//! The bytes in which an engine describes itself. Loaded bitstreams hold them, so their layout only ever grows.
//!
//! They are [postcard]: first a [`Core`], and then any number of records, each a tag and a length of bytes. A reader
//! skips a record whose tag it does not know, unless the tag is odd: that marks one without which it would drive the
//! engine wrongly. A reader also ignores what a record has after the fields that it knows.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{
    Axis, Card, Direction, Element, Fill, Format, Halo, KernelKind, Operand, OperandAxis, Order, Padding, Param,
    PositionPort, Scheme,
};

/// What every engine has. It is tuples, so that a new field of a [`Card`] cannot change it.
type Core = (String, [u32; 4], Scheme, KernelKind, bool, Vec<CoreAxis>, Order, Vec<CoreOperand>, Vec<CoreParam>);
type CoreAxis = (String, u32, u32, [bool; 3]);
type CoreOperand = (String, Direction, Format, Vec<(usize, u32)>, Halo, Padding, Option<Fill>);
type CoreParam = (String, Element, Option<u64>);

const KERNEL_HASH: u32 = 2;
const CLOCK_KHZ: u32 = 4;
const POSITION_PORT: u32 = 6;
const REFLECTS_REPEATEDLY: u32 = 8;
const BLOCKS: u32 = 10;
const STRIPS: u32 = 11;
const SAMPLINGS: u32 = 15;
const TABLE: u32 = 17;
const BROADCAST_AXES: u32 = 19;

/// Why a self-description cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum CardError {
    #[error("the card's description of itself is damaged")]
    Damaged,
    #[error("the card has a feature (number {0}) that this driver does not know; use a newer driver")]
    UnknownFeature(u32),
}

fn bytes_of(value: impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(&value).expect("a vector has room for any card")
}

fn value_of<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CardError> {
    postcard::from_bytes(bytes).map_err(|_| CardError::Damaged)
}

impl Card {
    /// The bytes that the description registers hold.
    pub fn encode(&self) -> Vec<u8> {
        let mut records = Vec::new();
        records.extend(self.kernel_hash.map(|hash| (KERNEL_HASH, bytes_of(hash))));
        records.extend(self.clock_khz.map(|khz| (CLOCK_KHZ, bytes_of(khz))));
        for (index, axis) in self.axes.iter().enumerate() {
            records.extend(
                axis.position_port
                    .map(|port| (POSITION_PORT, bytes_of((index, port.bits, port.lanes, port.is_signed)))),
            );
        }
        records.extend(self.reflects_repeatedly.then(|| (REFLECTS_REPEATEDLY, Vec::new())));
        records.extend(self.blocks.map(|blocks| (BLOCKS, bytes_of(blocks))));
        records.extend(self.sweeps_strips.then(|| (STRIPS, Vec::new())));
        for (index, Operand { samplings, table, broadcast_axes, .. }) in self.operands.iter().enumerate() {
            records.extend((!samplings.is_empty()).then(|| (SAMPLINGS, bytes_of((index, samplings)))));
            records.extend(table.as_ref().map(|shape| (TABLE, bytes_of((index, shape)))));
            records.extend((!broadcast_axes.is_empty()).then(|| (BROADCAST_AXES, bytes_of((index, broadcast_axes)))));
        }
        bytes_of(self.core()).into_iter().chain(records.into_iter().flat_map(bytes_of)).collect()
    }

    /// Reads what [`Card::encode`] of any release wrote, and refuses what no design could have produced.
    pub fn decode(bytes: &[u8]) -> Result<Self, CardError> {
        let (core, mut rest) = postcard::take_from_bytes(bytes).map_err(|_| CardError::Damaged)?;
        let mut card = Self::from_core(core);
        while !rest.is_empty() {
            let (tag, record): (u32, &[u8]);
            ((tag, record), rest) = postcard::take_from_bytes(rest).map_err(|_| CardError::Damaged)?;
            match tag {
                KERNEL_HASH => card.kernel_hash = Some(value_of(record)?),
                CLOCK_KHZ => card.clock_khz = Some(value_of(record)?),
                POSITION_PORT => {
                    let (axis, bits, lanes, is_signed): (usize, _, _, _) = value_of(record)?;
                    card.axes.get_mut(axis).ok_or(CardError::Damaged)?.position_port =
                        Some(PositionPort { bits, lanes, is_signed });
                }
                REFLECTS_REPEATEDLY => card.reflects_repeatedly = true,
                BLOCKS => card.blocks = Some(value_of(record)?),
                STRIPS => card.sweeps_strips = true,
                SAMPLINGS => {
                    let (operand, samplings): (usize, _) = value_of(record)?;
                    card.operands.get_mut(operand).ok_or(CardError::Damaged)?.samplings = samplings;
                }
                BROADCAST_AXES => {
                    let (operand, axes): (usize, _) = value_of(record)?;
                    card.operands.get_mut(operand).ok_or(CardError::Damaged)?.broadcast_axes = axes;
                }
                TABLE => {
                    let (operand, shape): (usize, _) = value_of(record)?;
                    card.operands.get_mut(operand).ok_or(CardError::Damaged)?.table = Some(shape);
                }
                _ if tag % 2 == 1 => return Err(CardError::UnknownFeature(tag)),
                _ => {}
            }
        }
        Some(card).filter(Self::is_plausible).ok_or(CardError::Damaged)
    }

    fn core(&self) -> Core {
        let axis = |axis: Axis| (axis.name, axis.tile, axis.multiple, [axis.is_fixed, axis.is_whole, axis.is_sized]);
        let operand = |Operand { name, direction, format, axes, halo, padding, fill, .. }| {
            (name, direction, format, axes.iter().map(|own| (own.axis, own.scale)).collect(), halo, padding, fill)
        };
        (
            self.name.clone(),
            [self.word_bytes, self.address_bits, self.size_bits, self.counter_bits],
            self.scheme,
            self.kernel,
            self.reuses_halos,
            self.axes.iter().cloned().map(axis).collect(),
            self.order,
            self.operands.iter().cloned().map(operand).collect(),
            self.params.iter().map(|param| (param.name.clone(), param.element, param.default)).collect(),
        )
    }

    fn from_core((name, widths, scheme, kernel, reuses_halos, axes, order, operands, params): Core) -> Self {
        let [word_bytes, address_bits, size_bits, counter_bits] = widths;
        let axis = |(name, tile, multiple, [is_fixed, is_whole, is_sized]): CoreAxis| Axis {
            multiple,
            is_fixed,
            is_whole,
            is_sized,
            ..Axis::new(name, tile)
        };
        let operand = |(name, direction, format, axes, halo, padding, fill): CoreOperand| {
            let axes = axes.into_iter().map(|(axis, scale)| OperandAxis { axis, scale }).collect();
            Operand { halo, padding, fill, ..Operand::new(name, direction, format, axes) }
        };
        Self {
            name,
            word_bytes,
            address_bits,
            size_bits,
            counter_bits,
            scheme,
            kernel,
            reuses_halos,
            axes: axes.into_iter().map(axis).collect(),
            order,
            operands: operands.into_iter().map(operand).collect(),
            params: params.into_iter().map(|(name, element, default)| Param { name, element, default }).collect(),
            kernel_hash: None,
            clock_khz: None,
            reflects_repeatedly: false,
            blocks: None,
            sweeps_strips: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::card::tests::stencil_card;
    use crate::{Blocks, Sampling};

    const CORE: &[u8] = b"\x04blur\x08\x20\x10\x30\x02\0\x01\x02\x01x\x10\x01\0\0\x01\x01y\x08\x01\0\0\x01\0\x01\x02\x03\x04\x05\x06\x07\x02\
        \x03src\0\0\0\x01\x02\0\x01\x01\x01\x01\x01\0\0\0\0\0\0\x01\x01\0\0\0\0\0\0\0\0\
        \x03dst\x01\0\0\x01\x02\0\x01\x01\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\
        \x01\x04gain\x04\x01\x03";

    /// Loaded bitstreams hold these bytes.
    #[test]
    fn the_encoding_is_stable() {
        assert_eq!((stencil_card().encode(), Card::decode(CORE)), (CORE.to_vec(), Ok(stencil_card())));

        let mut card = stencil_card();
        (card.kernel_hash, card.clock_khz, card.reflects_repeatedly) = (Some(*b"0123456789abcdef"), Some(50_000), true);
        card.axes[1].position_port = Some(PositionPort { bits: 12, lanes: Some(4), is_signed: true });
        let stored = [CORE, b"\x02\x100123456789abcdef\x04\x03\xd0\x86\x03\x06\x05\x01\x0c\x01\x04\x01\x08\0"].concat();
        assert_eq!((card.encode(), Card::decode(&stored)), (stored, Ok(card)));

        let blocks = Blocks { axis: 1, size: 64, read_words: 8, write_words: 16, queued_rows: 32, takes_turns: true };
        let card = Card { blocks: Some(blocks), sweeps_strips: true, ..stencil_card() };
        let stored = [CORE, b"\x0a\x06\x01\x40\x08\x10\x20\x01\x0b\0"].concat();
        assert_eq!((card.encode(), Card::decode(&stored)), (stored, Ok(card)));

        let mut card = stencil_card();
        card.operands[0].axes.clear();
        card.operands[0].table = Some([1, 1].into());
        card.operands[1].samplings = [Sampling::every(2, 2), Sampling::every(1, 1)].into();
        assert!(card.encode().ends_with(b"\x11\x04\0\x02\x01\x01\x0f\x07\x01\x02\x02\x01\x01\x01\x01"));
        assert_eq!(Card::decode(&card.encode()), Ok(card.clone()));
        card.operands[1].broadcast_axes.push(1);
        assert!(card.encode().ends_with(b"\x13\x03\x01\x01\x01"));
        assert_eq!(Card::decode(&card.encode()), Ok(card));
    }

    #[test]
    fn what_a_later_release_adds_is_skipped_unless_it_is_essential() {
        let with = |records: &[u8]| Card::decode(&[CORE, records].concat());
        assert_eq!(with(b"\x40\x02ab\x04\x02\x07\x63"), Ok(Card { clock_khz: Some(7), ..stencil_card() }));
        assert_eq!(with(b"\x41\0"), Err(CardError::UnknownFeature(0x41)));
    }

    #[test]
    fn a_description_that_is_cut_short_or_names_no_axis_is_refused() {
        for damaged in [&CORE[..20], &[CORE, b"\x02\x10012"].concat(), &[CORE, b"\x06\x04\x02\x08\0\0"].concat()] {
            assert_eq!(Card::decode(damaged), Err(CardError::Damaged));
        }
    }
}
