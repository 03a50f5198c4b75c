//! The files, shape and parameters of a job on the command line.
//! All that can be wrong with them is found here, before a simulator is built.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tilewright_model::{Card, Direction, Job, MAX_RANK, Number, Operand, Shape};
use tilewright_sim::{Array, Header};

use crate::arguments::{Named, by_name};
use crate::tensor_file;

/// What each command that works on a job is told about it.
#[derive(clap::Args)]
pub struct JobArguments {
    /// The .npy, PNG, JPEG or raw file of an input
    #[arg(long = "in", value_name = "NAME=FILE")]
    pub inputs: Vec<Named<PathBuf>>,
    /// The value of a parameter
    #[arg(long = "param", value_name = "NAME=V")]
    pub params: Vec<Named<Number>>,
    /// A smaller tile than the design's
    #[arg(long, value_name = "x=N,y=N", value_delimiter = ',')]
    tile: Vec<Named<u32>>,
    /// The job's size, where no input file tells it
    #[arg(long, value_name = "x=N,y=N", value_delimiter = ',')]
    shape: Vec<Named<u32>>,
}

/// A size for some of a design's axes.
pub type Sizes = [Option<u32>; MAX_RANK];

/// What is known of a job so far.
pub struct JobFiles<'a> {
    card: &'a Card,
    /// For each operand.
    pub arrays: Vec<Option<Array>>,
    pub extent: Sizes,
    pub tile: Sizes,
    pub params: Vec<Option<Number>>,
    /// The extents that `--shape` gave.
    stated: Sizes,
}

impl<'a> JobFiles<'a> {
    pub fn read(card: &'a Card, arguments: &JobArguments) -> Result<Self> {
        let names = Vec::from_iter(card.params.iter().map(|param| param.name.as_str()));
        let params = by_name("--param", &arguments.params, &names)?.into_iter().map(|value| value.copied()).collect();
        let (stated, tile) = (sizes("--shape", &arguments.shape, card)?, sizes("--tile", &arguments.tile, card)?);
        let mut files = Self { card, arrays: vec![None; card.operands.len()], extent: stated, tile, params, stated };
        files.read_arrays("--in", Direction::Input, &arguments.inputs)?;
        Ok(files)
    }

    /// Raw files come last, since the others can tell their shapes.
    pub fn read_arrays(&mut self, flag: &str, direction: Direction, given: &[Named<PathBuf>]) -> Result<()> {
        let mut paths = Vec::from_iter(
            paths(self.card, direction, flag, given)?.into_iter().filter_map(|(index, path)| Some((index, path?))),
        );
        paths.sort_by_key(|(_, path)| tensor_file::is_raw(path));
        for (index, path) in paths {
            let operand = &self.card.operands[index];
            let array = tensor_file::read(path, self.card, operand, |length| self.raw_header(operand, length))?;
            self.learn_extent(index, &array.header).with_context(|| path.display().to_string())?;
            self.arrays[index] = Some(array);
        }
        Ok(())
    }

    fn learn_extent(&mut self, index: usize, header: &Header) -> Result<()> {
        let operand = &self.card.operands[index];
        let shape = header.form(self.card, operand)?.shape(&header.shape);
        for (own, followed) in operand.array_axes() {
            let (implied, name) =
                (operand.implied_extent(own, shape[own], &operand.halo), &self.card.axes[followed.axis].name);
            // A tensor of formulas that is coarser than others leaves some choice, which a finer one may settle.
            let allowed = implied.saturating_sub(operand.period(own) - 1)..=implied;
            ensure!(
                self.stated[followed.axis].is_none_or(|stated| allowed.contains(&stated)),
                "--shape disagrees with this file, by which {name} is {implied}"
            );
            let known = self.extent[followed.axis].get_or_insert(implied);
            if self.card.has_formulas() && operand.direction == Direction::Input {
                *known = implied.min(*known);
            }
        }
        Ok(())
    }

    /// A raw file has the design's element. On one axis, its length tells its shape.
    fn raw_header(&self, operand: &Operand, length: u64) -> Result<Header> {
        let by_length = u32::try_from(length / operand.format.element_bytes().unwrap_or(1)).ok();
        match (&Vec::from_iter(operand.array_axes())[..], by_length) {
            (&[(own, _)], Some(size)) => {
                let shape = Shape::from_fn(|axis| if axis == own { size } else { 1 });
                Ok(Header::of_operand(self.card, operand, shape, None)?)
            }
            _ => self.header(operand),
        }
    }

    /// For each operand.
    pub fn headers(&self) -> Result<Vec<Header>> {
        let header = |(operand, array): (_, &Option<Array>)| match array {
            Some(array) => Ok(array.header.clone()),
            None => self.header(operand),
        };
        self.card.operands.iter().zip(&self.arrays).map(header).collect()
    }

    /// The job, to try the rules on.
    pub fn job(&self) -> Result<Job> {
        let tile = Some(Shape::from_fn(|axis| self.tile[axis].unwrap_or(self.card.tile()[axis])));
        Ok(Job { tile, params: self.params.clone(), ..Header::job(self.card, &self.headers()?)? })
    }

    /// Gives 1 to each parameter that has no value, for a job whose result is of no interest.
    pub fn with_any_params(mut self) -> Self {
        for (value, _) in self.params.iter_mut().zip(&self.card.params).filter(|(_, param)| param.default.is_none()) {
            value.get_or_insert(1.into());
        }
        self
    }

    /// The array that `operand` has in this job. An axis that one tile spans is as long as that tile, unless it is known.
    pub fn header(&self, operand: &Operand) -> Result<Header> {
        let mut extent = Shape::default();
        for (index, axis) in operand.array_axes().map(|(_, own)| (own.axis, &self.card.axes[own.axis])) {
            extent[index] = self.extent[index].or(axis.is_whole.then_some(axis.tile)).with_context(|| {
                let example =
                    Vec::from_iter(operand.array_axes().map(|(_, own)| format!("{}=N", self.card.axes[own.axis].name)));
                format!("the size on {} is unknown; give --shape {}", axis.name, example.join(","))
            })?;
        }
        let like = self.arrays[0].as_ref().map(|array| (&self.card.operands[0], &array.header));
        Ok(Header::of_operand(self.card, operand, operand.tensor_shape(extent), like)?)
    }
}

fn sizes(flag: &str, given: &[Named<u32>], card: &Card) -> Result<Sizes> {
    let sizes = by_name(flag, given, &Vec::from_iter(card.axes.iter().map(|axis| axis.name.as_str())))?;
    Ok(std::array::from_fn(|axis| sizes.get(axis).copied().flatten().copied()))
}

/// The index of each input or output, and the file that `flag` gives it.
pub fn paths<'a>(
    card: &Card,
    direction: Direction,
    flag: &str,
    given: &'a [Named<PathBuf>],
) -> Result<Vec<(usize, Option<&'a Path>)>> {
    let (indices, names): (Vec<_>, Vec<_>) =
        card.operands_going(direction).map(|(index, operand)| (index, operand.name.as_str())).unzip();
    Ok(indices
        .into_iter()
        .zip(by_name(flag, given, &names)?.into_iter().map(|path| path.map(PathBuf::as_path)))
        .collect())
}
