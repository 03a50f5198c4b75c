//! The port table of the `hls` interface: what Vitis emits for arrays, scalars and streams.

use tilewright_model::{Card, Direction, Operand, Shape, bits_for};

use super::ports::{axis_names, axis_port, tile_facts, vitis_names};
use super::wiring::Width::{AtLeast, Either, Exactly};
use super::wiring::{Matcher, Width, input, output};
use super::{ArrayPin, Role};
use crate::error::Invalid;
use crate::operand::{Attachment, Partition, key_of};

/// An array of an HLS function: dense, and sized for the largest tile with its halo.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HlsArray {
    /// The input that it holds when the function starts.
    pub input: Option<usize>,
    /// The output that it holds when the function ends.
    pub output: Option<usize>,
    /// The size of one of its items: an element, or one channel of it.
    pub item_bytes: u32,
    /// Its size in items, on the operand's own axes.
    pub shape: Shape,
    /// How it is split.
    pub partition: Option<Partition>,
    /// Each bank is one item, on a port with no address.
    pub is_scalar: bool,
}

impl HlsArray {
    /// The operand by which its ports are known.
    pub fn operand(&self) -> usize {
        self.input.or(self.output).expect("an array holds an operand")
    }

    /// The number of its banks.
    pub fn banks(&self) -> u32 {
        self.partition.map_or(1, |partition| partition.banks)
    }

    /// The size of its largest bank, in items.
    pub fn bank_shape(&self) -> Shape {
        let banks =
            |own| self.partition.filter(|partition| partition.own == own).map_or(1, |partition| partition.banks);
        Shape::from_fn(|own| self.shape[own].div_ceil(banks(own)))
    }

    /// The items in its largest bank.
    pub fn bank_items(&self) -> u32 {
        self.bank_shape().iter().product()
    }
}

pub(super) fn ports(
    matcher: &mut Matcher,
    card: &Card,
    attachments: &[Attachment],
    lanes: u32,
) -> Result<Vec<HlsArray>, Invalid> {
    matcher.require(input(Role::Start, ["ap_start"], Exactly(1)))?;
    matcher.require(output(Role::Ready, ["ap_ready"], Exactly(1)))?;
    matcher.require(output(Role::Done, ["ap_done"], Exactly(1)))?;
    // A run starts only when its results have somewhere to go.
    matcher.allow(input(Role::High, ["ap_continue"], Exactly(1)))?;
    tile_facts(matcher, card, None, "")?;

    let mut arrays = Vec::new();
    for (index, (operand, attachment)) in card.operands.iter().zip(attachments).enumerate() {
        let same_port =
            (0..attachments.len()).find(|&other| other != index && attachments[other].port == attachment.port);
        if matcher.has(&axis_names(card, index, &attachment.port, "tdata")) {
            axis_port(matcher, card, index, attachment, lanes)?;
        } else if same_port.is_none_or(|other| other > index) {
            let output = if operand.direction == Direction::Output { Some(index) } else { same_port };
            same_port
                .map(|other| check_in_place(card, operand, &card.operands[other], attachment == &attachments[other]))
                .transpose()?;
            let input = (operand.direction == Direction::Input).then_some(index);
            arrays.push(array(matcher, card, input, output, attachment)?);
        }
    }
    Ok(arrays)
}

fn check_in_place(card: &Card, input: &Operand, output: &Operand, is_split_alike: bool) -> Result<(), Invalid> {
    let is_pair = (input.direction, output.direction) == (Direction::Input, Direction::Output);
    if is_pair
        && is_split_alike
        && (input.format, &input.axes) == (output.format, &output.axes)
        && input.halo.is_zero()
        && input.axes.len() == card.rank()
    {
        return Ok(());
    }
    let problem = format!(
        "it shares a port with {}; only an input and an output can, with one element and partition, every axis and no halo",
        key_of(input)
    );
    Err(Invalid::new(format!("{}.port", key_of(output)), problem))
}

fn array(
    matcher: &mut Matcher,
    card: &Card,
    input: Option<usize>,
    output: Option<usize>,
    attachment: &Attachment,
) -> Result<HlsArray, Invalid> {
    let Attachment { port, partition } = attachment;
    let mut array =
        HlsArray { input, output, item_bytes: 0, shape: Shape::default(), partition: *partition, is_scalar: false };
    let operand = &card.operands[array.operand()];
    let prefixes = |bank: u32| -> Vec<String> {
        let numbered = |name: String| [partition.map(|_| format!("{name}_{bank}")), (bank == 0).then_some(name)];
        vitis_names(port).into_iter().flat_map(numbered).flatten().collect()
    };
    let names = |bank: u32, suffixes: &[&str]| {
        Vec::from_iter(
            prefixes(bank).iter().flat_map(|prefix| suffixes.iter().map(move |suffix| format!("{prefix}{suffix}"))),
        )
    };
    if partition.is_none() && matcher.has(&["_address0", "_Addr_A", ""].map(|suffix| format!("{port}_1{suffix}"))) {
        let problem = format!(
            "the kernel has `{port}` in several banks, and its ports do not tell on which axis; state that, as in partition = {{ AXIS = BANKS }}"
        );
        return Err(Invalid::new(key_of(operand), problem));
    }

    // The width of the data tells whether channels are packed into one item or are the array's last dimension.
    let (scalar_bits, element_bits) =
        (8 * operand.format.scalar().bytes(), 8 * operand.format.element_bytes().unwrap_or(0) as u32);
    let is_packed =
        matcher.bits(&names(0, &["_q0", "_d0", "_q1", "_d1", "_Dout_A", "_Din_A", "", "_i"])) == Some(element_bits);
    let item_bits = if is_packed { element_bits } else { scalar_bits };
    array.item_bytes = item_bits / 8;
    array.shape = operand.tile(card.tile());
    array.shape[0] *= element_bits / item_bits;
    array.is_scalar = array.bank_items() == 1 && !matcher.has(&names(0, &["_address0", "_Addr_A"]));
    if let Some(Partition { own, banks }) = *partition {
        let (size, is_outermost) = (array.shape[own], own + 1 == operand.axes.len());
        if banks > size || !(size.is_multiple_of(banks) || is_outermost) || (own == 0 && item_bits != element_bits) {
            let problem = format!(
                "{banks} banks must divide the {size} items of that axis, unless it is the outermost; on the first, channels must be packed"
            );
            return Err(Invalid::new(format!("{}.partition", key_of(operand)), problem));
        }
    }

    for bank in 0..array.banks() {
        let bank = Bank { array: &array, bank, names: &|suffix| names(bank, &[suffix]) };
        match (array.is_scalar, matcher.has(&(bank.names)("_Addr_A"))) {
            (true, _) => bank.scalar(matcher),
            (false, true) => bank.bram(matcher),
            (false, false) => bank.ap_memory(matcher),
        }?;
    }
    Ok(array)
}

struct Bank<'a> {
    array: &'a HlsArray,
    bank: u32,
    names: &'a dyn Fn(&str) -> Vec<String>,
}

impl Bank<'_> {
    fn role(&self, port: u32, pin: ArrayPin) -> Role {
        Role::Array { operand: self.array.operand(), bank: self.bank, port, pin }
    }

    fn item(&self) -> Width {
        Exactly(8 * self.array.item_bytes)
    }

    /// `ap_none` in, `ap_vld` out, `ap_ovld` both ways, or the function's result.
    fn scalar(&self, matcher: &mut Matcher) -> Result<(), Invalid> {
        let names = self.names;
        let is_two_way = matcher.has(&names("_o"));
        if self.array.input.is_some() || is_two_way {
            matcher.require(input(
                self.role(0, ArrayPin::ReadData),
                names(if is_two_way { "_i" } else { "" }),
                self.item(),
            ))?;
        }
        if self.array.output.is_some() {
            let written = if is_two_way { "_o" } else { "" };
            matcher.require(output(self.role(0, ArrayPin::WriteData), names(written), self.item()))?;
            if !names("").contains(&"ap_return".into()) {
                matcher.require(output(
                    self.role(0, ArrayPin::Write),
                    names(&format!("{written}_ap_vld")),
                    Exactly(1),
                ))?;
            }
        }
        Ok(())
    }

    fn ap_memory(&self, matcher: &mut Matcher) -> Result<(), Invalid> {
        // The last banks of an axis that they do not divide are an item shorter.
        let address_bits = bits_for(u64::from(self.array.shape.iter().product::<u32>() / self.array.banks() - 1));
        let address = Either(address_bits.max(1), bits_for(u64::from(self.array.bank_items() - 1)).max(1));
        self.ram_ports(matcher, ["0", "1"], ["_address", "_ce", "_q", "_we", "_d"], (ArrayPin::Address, address))
    }

    fn bram(&self, matcher: &mut Matcher) -> Result<(), Invalid> {
        if !self.array.item_bytes.is_power_of_two() {
            return Err(matcher.invalid(format!(
                "has `{}`, but a bram port needs an item of a power of two of bytes",
                (self.names)("_Addr_A")[0]
            )));
        }
        let address = AtLeast(bits_for(u64::from(self.array.bank_items() * self.array.item_bytes - 1)));
        self.ram_ports(
            matcher,
            ["_A", "_B"],
            ["_Addr", "_EN", "_Dout", "_WEN", "_Din"],
            (ArrayPin::ByteAddress, address),
        )
    }

    fn ram_ports(
        &self,
        matcher: &mut Matcher,
        ports: [&str; 2],
        signals: [&str; 5],
        address: (ArrayPin, Width),
    ) -> Result<(), Invalid> {
        let (mut reads, mut writes) = (false, false);
        for (port, port_name) in (0..).zip(ports) {
            let [address_names, enable, read_data, write, write_data] =
                signals.map(|signal| (self.names)(&format!("{signal}{port_name}")));
            let is_last_chance = port == 1 || !matcher.has(&(self.names)(&format!("{}{}", signals[0], ports[1])));
            if !matcher.has(&address_names) && (port == 1 || !is_last_chance) {
                continue;
            }
            matcher.require(output(self.role(port, address.0), address_names, address.1))?;
            matcher.require(output(self.role(port, ArrayPin::Enable), enable, Exactly(1)))?;
            if matcher.has(&read_data) || (is_last_chance && !reads && self.array.input.is_some()) {
                reads = matcher.require(input(self.role(port, ArrayPin::ReadData), read_data, self.item()))? > 0;
            }
            if matcher.has(&write) || (is_last_chance && !writes && self.array.output.is_some()) {
                matcher.require(output(self.role(port, ArrayPin::Write), write, Either(1, self.array.item_bytes)))?;
                writes = matcher.require(output(self.role(port, ArrayPin::WriteData), write_data, self.item()))? > 0;
            }
        }
        Ok(())
    }
}
