//! The port tables of the `memory`, `window` and `stream` interfaces.

use tilewright_model::descriptor::{AxisField, Field, WalkField};
use tilewright_model::{Card, Direction, Operand, bits_for};

use super::wiring::Width::{AtLeast, Best, Exactly};
use super::wiring::{Matcher, Wanted, input, output};
use super::{Pin, Role, TileFact, Wiring};
use crate::error::Invalid;
use crate::operand::{Attachment, key_of};

impl Wiring {
    /// The `memory` interface with every port that it can have, but for the clock.
    pub fn of_whole_socket(card: &Card) -> Self {
        let attachments = Vec::from_iter(
            card.operands.iter().map(|operand| Attachment { port: operand.name.clone(), partition: None }),
        );
        let mut matcher = Matcher::with_every_port();
        let wiring = matcher
            .allow(input(Role::Reset, ["rst"], Exactly(1)))
            .and_then(|_| memory(&mut matcher, card, &attachments));
        wiring.and_then(|()| matcher.finish()).unwrap_or_else(|_| unreachable!("every port is as it is wanted"))
    }
}

pub(super) fn common(matcher: &mut Matcher, card: &Card) -> Result<(), Invalid> {
    matcher.allow(input(Role::Clock, ["clk", "clock", "aclk", "ap_clk"], Exactly(1)))?;
    matcher.allow(input(Role::Reset, ["rst", "reset", "ap_rst"], Exactly(1)))?;
    matcher.allow(input(Role::ResetLow, ["rst_n", "resetn", "aresetn", "ap_rst_n"], Exactly(1)))?;
    matcher.allow(input(Role::High, ["ap_ce"], Exactly(1)))?;
    for (index, param) in card.params.iter().enumerate() {
        matcher.allow(input(Role::Param(index), vitis_names(&param.name), Exactly(8 * param.element.bytes())))?;
    }
    Ok(())
}

/// Vitis adds `_r` to a name that Verilog or VHDL reserves, and older versions `_V` to that of an `ap_int`.
pub(super) fn vitis_names(name: &str) -> [String; 3] {
    ["", "_r", "_V"].map(|suffix| format!("{name}{suffix}"))
}

/// `origin_x`, `size_x` and so on, after `prefix`.
pub(super) fn tile_facts(
    matcher: &mut Matcher,
    card: &Card,
    operand: Option<usize>,
    prefix: &str,
) -> Result<(), Invalid> {
    for (axis, named) in card.axes.iter().enumerate() {
        let size_bits = Field::Axis { axis, field: AxisField::Size }.bits(card);
        let facts = [
            (TileFact::Origin, "origin", Best(card.size_bits)),
            (TileFact::Size, "size", AtLeast(size_bits)),
            (TileFact::First, "first", Exactly(1)),
            (TileFact::Last, "last", Exactly(1)),
        ];
        for (fact, name, width) in facts {
            matcher.allow(input(
                Role::Tile { operand, axis, fact },
                [format!("{prefix}{name}_{}", named.name)],
                width,
            ))?;
        }
    }
    Ok(())
}

pub(super) fn memory(matcher: &mut Matcher, card: &Card, attachments: &[Attachment]) -> Result<(), Invalid> {
    for (index, (operand, Attachment { port, .. })) in card.operands.iter().zip(attachments).enumerate() {
        let given = |pin, name: &str, width| input(Role::Operand(index, pin), [format!("{port}_{name}")], width);
        let driven = |pin, name: &str, width| Wanted { is_input: false, ..given(pin, name, width) };
        let (address_bits, word_bits) = (card.buffer_address_bits(operand), 8 * card.word_bytes);
        matcher.require(given(Pin::Available, "available", Exactly(1)))?;
        matcher.require(driven(Pin::Acquire, "acquire", Exactly(1)))?;
        matcher.require(driven(Pin::Release, "release", Exactly(1)))?;
        if operand.direction == Direction::Output {
            matcher.require(driven(Pin::Write, "write", Exactly(card.word_bytes)))?;
            matcher.require(driven(Pin::WriteAddress, "write_address", AtLeast(address_bits)))?;
            matcher.require(driven(Pin::WriteData, "write_data", Exactly(word_bits)))?;
        }
        let read_data = given(Pin::ReadData, "read_data", Exactly(word_bits));
        if operand.direction == Direction::Input || matcher.has(&read_data.names) {
            matcher.require(driven(Pin::Read, "read", Exactly(1)))?;
            matcher.require(driven(Pin::ReadAddress, "read_address", AtLeast(address_bits)))?;
            matcher.require(read_data)?;
        }

        tile_facts(matcher, card, Some(index), &format!("{port}_"))?;
        for own in 1..operand.axes.len() {
            let bits = card
                .fixed_layout(operand)
                .map_or(address_bits, |layout| bits_for(layout.pitch_words[own]).min(address_bits));
            matcher.allow(given(Pin::Pitch(own), &format!("pitch_{}", card.axis_name(operand, own)), AtLeast(bits)))?;
        }
        if card.fixed_layout(operand).is_none() {
            matcher.allow(given(
                Pin::LastByte,
                "last_byte",
                AtLeast(Field::Walk { operand: index, own: 0, field: WalkField::Span }.bits(card)),
            ))?;
        }
    }
    Ok(())
}

pub(super) fn window_bits(operand: &Operand, element_bytes: u64, lanes: u32) -> u64 {
    operand.halo.around([lanes].into()).iter().fold(8 * element_bytes, |bits, &size| bits.saturating_mul(size.into()))
}

pub(super) fn window(
    matcher: &mut Matcher,
    card: &Card,
    attachments: &[Attachment],
    lanes: u32,
) -> Result<(), Invalid> {
    matcher.allow(input(Role::WindowValid, ["valid"], Exactly(lanes)))?;
    for (axis, named) in card.axes.iter().enumerate() {
        matcher.allow(input(Role::Position(axis), [format!("position_{}", named.name)], Best(card.size_bits)))?;
    }
    for (index, (operand, Attachment { port, .. })) in card.operands.iter().zip(attachments).enumerate() {
        let width = Exactly(window_bits(operand, operand.format.element_bytes().unwrap_or(0), lanes) as u32);
        matcher.require(match operand.direction {
            Direction::Input => input(Role::Operand(index, Pin::Window), [format!("{port}_window")], width),
            Direction::Output => output(Role::Operand(index, Pin::Result), [format!("{port}_result")], width),
        })?;
    }
    Ok(())
}

pub(super) fn stream(
    matcher: &mut Matcher,
    card: &Card,
    attachments: &[Attachment],
    lanes: u32,
) -> Result<(), Invalid> {
    tile_facts(matcher, card, None, "")?;
    attachments
        .iter()
        .enumerate()
        .try_for_each(|(operand, attachment)| axis_port(matcher, card, operand, attachment, lanes))
}

/// The names that one signal of an operand's AXI4-Stream port goes by.
pub(super) fn axis_names(card: &Card, operand: usize, port: &str, signal: &str) -> Vec<String> {
    let direction = card.operands[operand].direction;
    let side = if direction == Direction::Input { "s_axis" } else { "m_axis" };
    let only = (card.operands_going(direction).count() == 1).then(|| side.to_owned());
    let prefixes = vitis_names(port).into_iter().chain([format!("{side}_{port}")]).chain(only);
    prefixes.flat_map(|prefix| [format!("{prefix}_{signal}"), format!("{prefix}_{}", signal.to_uppercase())]).collect()
}

pub(super) fn axis_port(
    matcher: &mut Matcher,
    card: &Card,
    index: usize,
    attachment: &Attachment,
    lanes: u32,
) -> Result<(), Invalid> {
    let operand = &card.operands[index];
    let is_input = operand.direction == Direction::Input;
    let forward = |role, signal, width| Wanted {
        is_input,
        ..input(role, axis_names(card, index, &attachment.port, signal), width)
    };
    let pin = |pin| Role::Operand(index, pin);
    let bytes = lanes * operand.format.element_bytes().unwrap_or(0) as u32;
    matcher.require(forward(pin(Pin::TData), "tdata", Exactly(8 * bytes)))?;
    matcher.require(forward(pin(Pin::TValid), "tvalid", Exactly(1)))?;
    matcher.require(Wanted { is_input: !is_input, ..forward(pin(Pin::TReady), "tready", Exactly(1)) })?;
    matcher.allow(forward(pin(Pin::TLast), "tlast", Exactly(1)))?;
    if !is_input {
        return match operand.fill.filter(|_| operand.axes.len() == card.rank()) {
            Some(_) => Err(Invalid::new(
                format!("{}.init", key_of(operand)),
                "a stream writes every element, so it would have no effect",
            )),
            None => Ok(()),
        };
    }
    for signal in ["tkeep", "tstrb"] {
        matcher.allow(forward(pin(Pin::TKeep), signal, Exactly(bytes)))?;
    }
    ["tuser", "tid", "tdest"]
        .into_iter()
        .try_for_each(|signal| matcher.allow(forward(Role::Low, signal, Best(1))).map(drop))
}
