//! Random tensors and jobs, and the plain loops that say what a job must leave. Nothing here knows of tiles.

use std::rc::Rc;

use fastrand::Rng;
use tilewright_host::{Device, Element, Error, JobBuilder, Offset, Order, Shape, Tensor, with_scalar};
use tilewright_model::Padding;

use crate::common::{bytes_of, noise, number, sample_kernel, tensor_of_bytes};

/// A position, x first.
pub type Point = Vec<i64>;

/// Every point of a box, x fastest.
pub fn points(start: &[i64], size: &[i64]) -> impl Iterator<Item = Point> + use<> {
    let (start, size) = (start.to_vec(), size.to_vec());
    (0..size.iter().product()).map(move |mut rest: i64| {
        let digit = |(start, size): (&i64, &i64)| {
            let digit = rest % size;
            rest /= size;
            start + digit
        };
        start.iter().zip(&size).map(digit).collect()
    })
}

pub fn moved(point: &[i64], by: &[i64]) -> Point {
    point.iter().zip(by.iter().chain([0].iter().cycle())).map(|(at, by)| at + by).collect()
}

/// `None` for a job that breaks one of the rules that a random one can. Any other error fails the test.
#[track_caller]
pub fn unless_refused<T>(result: Result<T, Error>) -> Option<T> {
    match result {
        Err(error)
            if ["too few to pad from", "the tile reaches outside"]
                .iter()
                .any(|rule| error.to_string().contains(rule)) =>
        {
            None
        }
        result => Some(result.unwrap()),
    }
}

type Binder = Rc<dyn for<'a> Fn(JobBuilder<'a>, &str, bool) -> JobBuilder<'a>>;

/// A strided view in a larger block of noise, and a copy of that block for the reference to work on.
#[derive(Clone)]
pub struct CheckedTensor {
    element_bytes: usize,
    pub shape: Vec<i64>,
    start: usize,
    pitches: Vec<usize>,
    original: Vec<u8>,
    expected: Vec<u8>,
    bind: Binder,
    contents: Rc<dyn Fn() -> Vec<u8>>,
}

impl CheckedTensor {
    pub fn new(device: &Device, rng: &mut Rng, element: Element, channels: usize, shape: &[i64]) -> Self {
        let scalar_bytes = element.bytes() as usize;
        // Gaps of a few bytes give every alignment, and wide ones put rows across pages.
        let mut gap = |widest: usize| [0, 0, rng.usize(..9), rng.usize(..widest)][rng.usize(..4)];
        let start = gap(4200);
        let (mut strides, mut reach) = (Vec::new(), channels);
        for (axis, &size) in shape.iter().enumerate() {
            strides.push(reach + if axis == 0 { 0 } else { gap(300) });
            reach += strides[axis] * (size as usize - 1);
        }
        let length = (start + reach + rng.usize(..2) * 70) * scalar_bytes;
        let expected = noise(rng, length);
        let numpy_shape = Vec::from_iter(shape.iter().rev().map(|&size| size as usize).chain([channels]));
        let numpy_strides = Vec::from_iter(strides.iter().rev().copied().chain([1]));
        let (bind, contents): (Binder, Rc<dyn Fn() -> Vec<u8>>) = with_scalar!(element, T => {
            let block: Tensor<T> = tensor_of_bytes(device, &expected);
            let view = block.strided(start, &numpy_shape, &numpy_strides).unwrap();
            (
                Rc::new(move |job, name, is_input| if is_input { job.input(name, &view) } else { job.output(name, &view) }),
                Rc::new(move || bytes_of(&block)),
            )
        });
        let pitches = strides.iter().map(|stride| stride * scalar_bytes).collect();
        Self {
            element_bytes: channels * scalar_bytes,
            shape: shape.into(),
            start: start * scalar_bytes,
            pitches,
            original: expected.clone(),
            expected,
            bind,
            contents,
        }
    }

    fn locate(&self, point: &[i64]) -> Option<std::ops::Range<usize>> {
        let is_inside = point.iter().zip(&self.shape).all(|(at, &size)| (0..size).contains(at));
        let first =
            || self.start + point.iter().zip(&self.pitches).map(|(&at, pitch)| at as usize * pitch).sum::<usize>();
        is_inside.then(|| first()..first() + self.element_bytes)
    }

    /// The element at `point`, which is zero outside the view.
    pub fn get(&self, point: &[i64]) -> Vec<u8> {
        self.element(point).unwrap_or_else(|| vec![0; self.element_bytes])
    }

    pub fn element(&self, point: &[i64]) -> Option<Vec<u8>> {
        self.locate(point).map(|bytes| self.expected[bytes].to_vec())
    }

    /// The element that `numpy.pad` repeats at `point`. There is none where it puts a constant.
    pub fn padded(&self, point: &[i64], padding: Padding) -> Option<Vec<u8>> {
        let source = point.iter().zip(&self.shape).map(|(&at, &size)| match padding {
            Padding::Edge => at.clamp(0, size - 1),
            Padding::Reflect => {
                let period = (2 * (size - 1)).max(1);
                at.rem_euclid(period).min(period - at.rem_euclid(period))
            }
            Padding::Constant | Padding::None => at,
        });
        self.element(&Vec::from_iter(source))
    }

    /// Expects what one of TTL's sample kernels makes of each channel of `src`.
    pub fn expect_kernel(&mut self, kernel: &str, src: &Self, padding: Padding, element: Element, scenario: &Scenario) {
        let width = element.bytes() as usize;
        for point in scenario.points() {
            let result = |start: usize| {
                let at = |x, y| {
                    src.padded(&moved(&point, &[x, y]), padding).map_or(0, |bytes| number(&bytes[start..][..width]))
                };
                sample_kernel(kernel, at).to_le_bytes().into_iter().take(width)
            };
            self.expect(&point, &Vec::from_iter((0..self.element_bytes).step_by(width).flat_map(result)));
        }
    }

    /// Expects `element` at `point`, if that is inside the view.
    pub fn expect(&mut self, point: &[i64], element: &[u8]) {
        if let Some(bytes) = self.locate(point) {
            self.expected[bytes].copy_from_slice(element);
        }
    }

    pub fn input<'a>(&self, job: JobBuilder<'a>, name: &str) -> JobBuilder<'a> {
        (self.bind)(job, name, true)
    }

    pub fn output<'a>(&self, job: JobBuilder<'a>, name: &str) -> JobBuilder<'a> {
        (self.bind)(job, name, false)
    }

    /// Checks the whole block, so also every byte around the view's rows.
    #[track_caller]
    pub fn check(&self, scenario: &Scenario) {
        let wrong = (self.contents)().iter().zip(&self.expected).position(|(found, expected)| found != expected);
        assert_eq!(
            wrong, None,
            "wrong byte in a view at {} with pitches {:?}, in {scenario:?}",
            self.start, self.pitches
        );
    }

    /// After a job that failed, each byte is as it was or as it should have become.
    #[track_caller]
    pub fn check_unfinished(&self, scenario: &Scenario) {
        let is_wrong = |(at, found): (usize, &u8)| ![self.original[at], self.expected[at]].contains(found);
        assert_eq!((self.contents)().iter().enumerate().position(is_wrong), None, "wrong byte in {scenario:?}");
    }
}

/// The shape of a job's tensors, and the box of them that it works on.
#[derive(Debug)]
pub struct Scenario {
    pub shape: Vec<i64>,
    pub start: Point,
    pub size: Vec<i64>,
    pub tile: Vec<i64>,
    pub order: Vec<usize>,
    coverage: Coverage,
    takes_turns: bool,
}

#[derive(Clone, Copy, Debug)]
enum Coverage {
    Whole,
    Region,
    OneTile,
}

impl Scenario {
    pub fn new(rng: &mut Rng, largest_shape: &[i64], largest_tile: &[i64]) -> Self {
        // Small sizes are where the corners are, so they are drawn more often.
        let mut up_to = |&largest: &i64| {
            [rng.i64(1..=largest.min(3)), rng.i64(1..=largest), rng.i64(1..=largest), largest][rng.usize(..4)]
        };
        let (shape, tile): (Vec<_>, Vec<_>) =
            (largest_shape.iter().map(&mut up_to).collect(), largest_tile.iter().map(&mut up_to).collect());
        let coverage = [Coverage::Whole, Coverage::Whole, Coverage::Region, Coverage::OneTile][rng.usize(..4)];
        let span = |(&size, &tile): (&i64, &i64)| match coverage {
            Coverage::Whole => (0, size),
            Coverage::Region => {
                let start = rng.i64(0..size);
                (start, rng.i64(1..=size - start))
            }
            Coverage::OneTile => (rng.i64(-tile - 1..=size), tile),
        };
        let (start, size) = shape.iter().zip(&tile).map(span).unzip();
        let mut order = Vec::from_iter(0..shape.len());
        rng.shuffle(&mut order);
        Self { shape, start, size, tile, order, coverage, takes_turns: rng.bool() }
    }

    pub fn job<'a>(&self, device: &'a Device) -> JobBuilder<'a> {
        let shape = |sizes: &[i64]| Shape::from_fn(|axis| sizes.get(axis).map_or(1, |&size| size as u32));
        let start = Offset::from_fn(|axis| self.start.get(axis).map_or(0, |&at| at as i32));
        let job = device.job().order(Order::new(&self.order).unwrap()).taking_turns(self.takes_turns);
        match self.coverage {
            Coverage::Whole => job.tile(shape(&self.tile)),
            Coverage::Region => job.tile(shape(&self.tile)).region(start, shape(&self.size)),
            Coverage::OneTile => job.one_tile(start, shape(&self.tile)),
        }
    }

    pub fn points(&self) -> impl Iterator<Item = Point> + use<> {
        points(&self.start, &self.size)
    }
}
