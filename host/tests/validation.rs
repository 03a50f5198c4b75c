//! What the driver makes of tensors and jobs before it touches a register. The card here only describes itself.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tilewright_host::{
    Device, DmaMemory, Element, Error, Form, Halo, JobBuilder, Order, Registers, Tensor, Transport, TransportError,
    Wake,
};
use tilewright_model::registers::{Command, DESCRIPTION, Fault, MAGIC, Register, Status, VERSION};
use tilewright_model::{Axis, Card, Direction, Format, KernelKind, Operand, OperandAxis, Param, Plan, Scheme};

/// The description, and whether the last command was to abort.
struct Described(Vec<u8>, AtomicBool);

impl Registers for Described {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        let byte = |lane| self.0.get((offset + lane - DESCRIPTION) as usize).copied().unwrap_or(0);
        let fault = if self.1.load(Ordering::Relaxed) { Fault::Abort as u32 } else { 0 };
        Ok(match offset {
            DESCRIPTION.. => u32::from_le_bytes([0, 1, 2, 3].map(byte)),
            _ if offset == Register::Magic as u32 => MAGIC,
            _ if offset == Register::Version as u32 => VERSION,
            _ if offset == Register::DescriptionBytes as u32 => self.0.len() as u32,
            _ if offset == Register::Status as u32 => {
                1 << Status::InterruptEnabled as u32 | fault << Status::Fault as u32
            }
            _ => 0,
        })
    }

    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        if offset == Register::Command as u32 && value != Command::Acknowledge.mask() {
            self.1.store(value == Command::Abort.mask(), Ordering::Relaxed);
        }
        Ok(())
    }
}

struct Leaked {
    address: usize,
    bytes: usize,
}

// SAFETY: the memory is zeroed and never freed.
unsafe impl DmaMemory for Leaked {
    fn bytes(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(NonNull::new(self.address as *mut u8).unwrap(), self.bytes)
    }

    fn bus_address(&self) -> u64 {
        self.address as u64
    }
}

// SAFETY: there is no engine, so nothing but the CPU touches the memory.
unsafe impl Transport for Described {
    fn allocate(&self, bytes: usize, _: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        Ok(Box::new(Leaked { address: vec![0u64; bytes / 8 + 1].leak().as_mut_ptr() as usize, bytes }))
    }

    fn wait(&self, _: Duration) -> Result<Wake, TransportError> {
        Ok(Wake::Timeout)
    }
}

const RAW: Format = Format::Raw { buffer_bytes: 4096 };

fn typed(channels: u32) -> Format {
    Format::Typed { element: Element::U16, channels }
}

fn device(format: Format, kernel: KernelKind) -> Device {
    let axes = [0, 1].map(|axis| OperandAxis { axis, scale: 1 });
    let operand = |name: &str, direction| Operand::new(name, direction, format, axes.into());
    let card = Card {
        kernel_hash: None,
        clock_khz: None,
        reflects_repeatedly: false,
        blocks: None,
        sweeps_strips: false,
        name: "described".into(),
        word_bytes: 8,
        address_bits: 64,
        size_bits: 32,
        counter_bits: 32,
        scheme: Scheme::Double,
        kernel,
        reuses_halos: true,
        axes: vec![Axis::new("x", 8), Axis::new("y", 4)],
        order: Order::ROW_MAJOR,
        operands: vec![operand("src", Direction::Input), operand("dst", Direction::Output)],
        params: vec![Param { name: "gain".into(), element: Element::U8, default: Some(1) }],
    };
    Device::new(Described(card.encode(), false.into())).unwrap()
}

fn job<'a>(device: &'a Device, src: &Tensor<u16>) -> JobBuilder<'a> {
    device.job().input("src", src).output("dst", &device.tensor::<u16>(src.shape()).unwrap())
}

fn plan(job: JobBuilder) -> Result<Plan, String> {
    job.prepare().map(|job| job.plan().clone()).map_err(|error| error.to_string())
}

#[test]
fn an_array_becomes_sizes_and_pitches_or_a_message() {
    type SizesAndPitches = Result<([u32; 2], [u64; 2]), &'static str>;
    let cases: [(_, &[usize], &[usize], SizesAndPitches); 13] = [
        (typed(1), &[5, 7], &[9, 1], Ok(([7, 5], [2, 18]))),
        (typed(1), &[5, 7, 1], &[9, 1, 4], Ok(([7, 5], [2, 18]))),
        (typed(1), &[5, 1], &[9, 3], Ok(([1, 5], [2, 18]))),
        (typed(1), &[0, 7], &[9, 3], Ok(([7, 0], [2, 18]))),
        (typed(3), &[5, 7, 3], &[30, 3, 1], Ok(([7, 5], [6, 60]))),
        (RAW, &[5, 7, 3], &[30, 3, 1], Ok(([7, 5], [6, 60]))),
        (RAW, &[7], &[1], Ok(([7, 1], [2, 0]))),
        (typed(1), &[5, 7], &[20, 2], Err("next to each other")),
        (typed(3), &[5, 7, 3], &[30, 3, 2], Err("next to each other")),
        (typed(1), &[7], &[1], Err("shape [y, x], but")),
        (typed(3), &[5, 7], &[9, 1], Err("shape [y, x, 3], but")),
        (typed(1), &[5, 7, 2], &[30, 2, 1], Err("needs channels = 2")),
        (RAW, &[1, 5, 7, 2], &[0, 30, 2, 1], Err("shape [y, x], but")),
    ];
    for (format, shape, strides, expected) in cases {
        let device = device(format, KernelKind::Hardware);
        let memory = device.tensor::<u16>(&[200]).unwrap();
        match (plan(job(&device, &memory.strided(3, shape, strides).unwrap())), expected) {
            (Ok(plan), Ok((sizes, pitches))) => {
                let tensor = plan.placements[0].reach.whole;
                assert_eq!((tensor.shape, &tensor.layout.pitch_bytes[..2]), (sizes.into(), &pitches[..]), "{shape:?}");
                assert_eq!(tensor.address, memory.bus_address() + 6);
            }
            (Err(message), Err(cause)) => assert!(message.contains(cause), "{shape:?}: {message}"),
            (found, _) => panic!("{shape:?}: {found:?}"),
        }
    }
}

#[test]
fn a_form_gives_back_its_arrays_shape() {
    let array_shape = |format, shape: [u32; 3]| {
        Form::declared(&device(format, KernelKind::Hardware).card().operands[0]).array_shape(shape.into())
    };
    assert_eq!(array_shape(typed(3), [7, 5, 1]), [5, 7, 3]);
    assert_eq!(array_shape(typed(1), [1, 1, 1]), [1, 1]);
    assert_eq!(array_shape(RAW, [7, 1, 3]), [3, 1, 7]);
}

#[test]
fn a_view_stays_inside_its_tensor() {
    let device = device(typed(1), KernelKind::Hardware);
    let tensor = device.tensor_from(&ndarray::Array2::from_shape_fn([4, 6], |(y, x)| (6 * y + x) as u16)).unwrap();
    let inner = tensor.view(&[1..4, 2..6]).unwrap().view(&[1..3, 3..4]).unwrap();
    assert_eq!(Vec::from_iter(inner.read().unwrap().iter().copied()), [17, 23]);
    assert_eq!(tensor.view(&[4..4, 6..6]).unwrap().read().unwrap().len(), 0);
    assert!(tensor.strided(0, &[0, 2], &[1, usize::MAX]).unwrap().write().unwrap().is_empty());
    assert!(format!("{inner:?}").starts_with("Tensor<u16>[2, 1] at 0x"));

    let backwards = std::ops::Range { start: 3, end: 2 };
    for ranges in [&[0..1, 0..7][..], &[0..1, backwards], &[0..1, 0..1, 0..1]] {
        assert!(matches!(tensor.view(ranges), Err(Error::ViewOutside { .. })), "{ranges:?}");
    }
    assert_eq!(tensor.strided(1, &[1, 23], &[usize::MAX, 1]).unwrap().read().unwrap()[[0, 22]], 23);
    for (start, shape, strides) in [(2, &[23][..], &[1][..]), (0, &[2], &[usize::MAX]), (0, &[2], &[1, 1])] {
        assert!(matches!(tensor.strided(start, shape, strides), Err(Error::ViewOutside { .. })), "{shape:?}");
    }
    assert!(matches!(tensor.strided(0, &[2, 2], &[1, 1]).unwrap().write(), Err(Error::ViewOverlaps)));
    assert!(matches!(device.tensor::<u64>(&[1 << 30, 1 << 30]), Err(Error::TensorTooLarge { .. })));
}

#[test]
fn each_choice_reaches_the_plan_and_each_mistake_is_named() {
    let [device, other, host] =
        [KernelKind::Hardware, KernelKind::Hardware, KernelKind::Host].map(|kernel| device(RAW, kernel));
    let src = device.tensor::<u16>(&[20, 30]).unwrap();
    let chosen =
        job(&device, &src).tile([3, 2]).order(Order::COLUMN_MAJOR).param("gain", 9).halo("src", Halo::uniform(2, 1));
    let chosen = plan(chosen.region([4, 5], [6, 7]).at("src", [2, 1])).unwrap();
    assert_eq!((chosen.tile, chosen.order, &chosen.params[..]), ([3, 2].into(), Order::COLUMN_MAJOR, &[9][..]));
    assert_eq!((chosen.region.offset, chosen.placements[0].touched.address), ([4, 5].into(), src.bus_address() + 2));
    assert_eq!(plan(job(&device, &src).one_tile([-1, 0], [5, 5])).unwrap().tiler.count(), 1);

    let mistakes = [
        (job(&device, &src).param("gian", 1), "`gain`"),
        (job(&device, &src).input("dst", &src), "`src`"),
        (job(&device, &src).input("src", &src), "twice"),
        (job(&other, &src), "another device"),
        (device.job().input("src", &src), "no tensor is given for `dst`"),
        (job(&device, &src).at("src", [1]), "needs a job over a region"),
        (job(&device, &src).one_tile([0], [1]).tile([1]), "no second tile"),
        (host.job(), "use start()"),
    ];
    for (job, cause) in mistakes {
        let message = plan(job).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
    assert!(matches!(job(&device, &src).start(), Err(Error::WrongKernel(_))));
}

#[test]
fn a_job_lets_the_cpu_read_its_inputs_only() {
    let device = device(typed(1), KernelKind::Hardware);
    let [src, dst] = [(); 2].map(|()| device.tensor::<u16>(&[4, 4]).unwrap());
    assert!(matches!(
        device.job().input("src", &device.tensor::<u8>(&[4, 4]).unwrap()).output("dst", &dst).prepare(),
        Err(Error::WrongElement { .. })
    ));
    let _event = device.job().input("src", &src).output("dst", &dst).submit().unwrap();
    assert_eq!([src.read().is_ok(), src.write().is_ok(), dst.read().is_ok()], [true, false, false]);
}
