//! Operands with their own axes, scales and paddings. The CPU is the kernel, so it sees every byte of every tile.

use fastrand::Rng;
use ndarray::ArrayD;
use tilewright_host::{Device, Element, Halo, Step, with_scalar};
use tilewright_model::{Card, Direction, Fill, Format, Operand, Padding, PerAxis};

use crate::common::{TIMEOUT, noise};
use crate::reference::{CheckedTensor, Point, Scenario, points, unless_refused};

/// One operand of one job.
struct Bound<'a> {
    operand: &'a Operand,
    tensor: CheckedTensor,
    element: Element,
    halo: Halo,
    /// An element of padding, or of what an output starts as.
    fill: Vec<u8>,
}

impl<'a> Bound<'a> {
    fn new(device: &Device, card: &Card, operand: &'a Operand, scenario: &Scenario, rng: &mut Rng) -> Self {
        let rank = operand.axes.len();
        let (element, channels, halo) = match (operand.format, operand.direction) {
            (Format::Typed { element, channels }, _) => (element, channels as usize, operand.halo),
            (Format::Raw { .. }, direction) => {
                // Some halos are wider than the tile and, where the padding allows it, than the tensor.
                let widest = |own: usize| match (direction, operand.padding) {
                    (Direction::Output, _) => 0,
                    (_, Padding::Reflect) => {
                        [11, 3, 1, 1, 1][own].min(scenario.shape[operand.axes[own].axis] as u32 - 1)
                    }
                    _ => [11, 3, 1, 1, 1][own],
                };
                let mut side = || {
                    PerAxis::from_fn(
                        |own| if own < rank && rng.usize(..rank) < 2 { rng.u32(..=widest(own)) } else { 0 },
                    )
                };
                let halo = Halo { before: side(), after: side() };
                (Element::U8, [1, 1, 2, 3, 7][rng.usize(..5)], halo)
            }
        };
        let shape = operand.axes.iter().enumerate().map(|(own, followed)| {
            let steps = scenario.shape[followed.axis] * i64::from(followed.scale);
            let unfilled = if operand.direction == Direction::Input { rng.i64(0..followed.scale.into()) } else { 0 };
            steps - unfilled
                + if operand.padding == Padding::None { i64::from(halo.before[own] + halo.after[own]) } else { 0 }
        });
        let shape = Vec::from_iter(shape);
        let bits = match operand.fill {
            None => 0,
            Some(Fill::Bits(bits)) => bits,
            Some(Fill::Param(param)) => card.params[param].default.unwrap(),
        };
        let fill = bits.to_le_bytes()[..element.bytes() as usize].repeat(channels);
        Self { operand, tensor: CheckedTensor::new(device, rng, element, channels, &shape), element, halo, fill }
    }

    /// The start and size, on its own axes and with its halo, of a box of the job.
    fn own_box(&self, start: &[i64], size: &[i64]) -> (Point, Vec<i64>) {
        let axes = self.operand.axes.iter().enumerate().map(|(own, followed)| {
            let (scale, before, after) =
                (i64::from(followed.scale), i64::from(self.halo.before[own]), i64::from(self.halo.after[own]));
            (
                start[followed.axis] * scale - if self.operand.padding == Padding::None { 0 } else { before },
                size[followed.axis] * scale + before + after,
            )
        });
        axes.unzip()
    }

    /// What `numpy.pad` puts at `point`.
    fn padded(&self, point: &[i64]) -> Vec<u8> {
        self.tensor.padded(point, self.operand.padding).unwrap_or_else(|| self.fill.clone())
    }

    /// Checks an input's tile, or what an output's holds so far.
    fn check_tile(&self, step: &mut Step, expected: impl Iterator<Item = Vec<u8>>, scenario: &Scenario) {
        let name = &self.operand.name;
        let found: Vec<u8> = with_scalar!(self.element, T => {
            let tile = if self.operand.direction == Direction::Input { step.input::<T>(name) } else { step.accumulated::<T>(name) };
            bytemuck::cast_slice(tile.unwrap().as_slice().unwrap()).into()
        });
        assert_eq!(
            found,
            Vec::from_iter(expected.flatten()),
            "{name} at {:?} with {:?} in {scenario:?}",
            step.tile(),
            self.halo
        );
    }

    /// Writes noise to an output's tile, and returns it.
    fn write_tile(&self, step: &mut Step, size: &[i64], rng: &mut Rng) -> Vec<u8> {
        let bytes = noise(rng, size.iter().product::<i64>() as usize * self.fill.len());
        let shape = Vec::from_iter(
            size.iter().rev().map(|&size| size as usize).chain([self.fill.len() / self.element.bytes() as usize]),
        );
        with_scalar!(self.element, T => {
            step.output(&self.operand.name, &ArrayD::<T>::from_shape_vec(shape, bytemuck::pod_collect_to_vec(&bytes)).unwrap()).unwrap();
        });
        bytes
    }
}

/// Returns whether the job obeyed the rules, and so ran.
pub fn host_job(device: &Device, rng: &mut Rng, scenario: &Scenario) -> bool {
    let card = device.card();
    let mut operands =
        Vec::from_iter(card.operands.iter().map(|operand| Bound::new(device, card, operand, scenario, rng)));
    let job = operands.iter().fold(scenario.job(device), |job, Bound { operand, tensor, halo, .. }| {
        match operand.direction {
            Direction::Input => tensor.input(job, &operand.name).halo(&operand.name, *halo),
            Direction::Output => tensor.output(job, &operand.name),
        }
    });
    let Some(mut pipeline) = unless_refused(job.start()) else { return false };

    let (mut visited, mut held) = (Vec::new(), vec![None; operands.len()]);
    while let Some(mut step) = pipeline.step(TIMEOUT).unwrap() {
        let (start, size) =
            (&step.tile().offset.map(i64::from)[..card.rank()], &step.tile().shape.map(i64::from)[..card.rank()]);
        for (bound, held) in operands.iter_mut().zip(&mut held) {
            let (start, size) = bound.own_box(start, size);
            if bound.operand.direction == Direction::Input {
                bound.check_tile(&mut step, points(&start, &size).map(|point| bound.padded(&point)), scenario);
                continue;
            }
            match held.take().filter(|(place, _)| *place == start) {
                Some((_, bytes)) => bound.check_tile(&mut step, [bytes].into_iter(), scenario),
                None if bound.operand.fill.is_some() => {
                    bound.check_tile(&mut step, points(&start, &size).map(|_| bound.fill.clone()), scenario)
                }
                None => {}
            }
            let bytes = bound.write_tile(&mut step, &size, rng);
            points(&start, &size)
                .zip(bytes.chunks(bound.fill.len()))
                .for_each(|(point, element)| bound.tensor.expect(&point, element));
            *held = Some((start, bytes));
        }
        visited.extend(points(start, size));
    }
    pipeline.finish(TIMEOUT).unwrap();
    operands.iter().for_each(|bound| bound.tensor.check(scenario));
    visited.sort_by(|a, b| a.iter().rev().cmp(b.iter().rev()));
    assert_eq!(visited, Vec::from_iter(scenario.points()), "{scenario:?}");
    true
}
