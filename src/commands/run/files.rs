//! The file of each operand. All that can be wrong with them is found here, before a simulator is built.

use std::path::{self, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tilewright_host::Form;
use tilewright_model::{Binding, Card, Direction, Element, Format, Job, Layout, Operand, Shape, Tensor};

use super::Arguments;
use crate::arguments::{self, Named, by_name};
use crate::tensor_file::{self, Header};

pub struct OperandFile {
    pub path: PathBuf,
    pub header: Header,
    /// An input's contents.
    pub bytes: Vec<u8>,
    form: Form,
}

/// One for each operand.
pub struct Files(pub Vec<OperandFile>);

impl Files {
    pub fn read(card: &Card, arguments: &Arguments) -> Result<Self> {
        let inputs = paths(card, Direction::Input, "--in", &arguments.inputs)?;
        let outputs = paths(card, Direction::Output, "--out", &arguments.outputs)?;
        let mut files = Self(Vec::new());
        for (operand, path) in inputs {
            let array =
                tensor_file::read(&path, |length| raw_header(card, operand, length, &arguments.shape, files.shape()))?;
            let form = Form::of(card, operand, array.header.element, &array.header.shape)
                .with_context(|| path.display().to_string())?;
            files.0.push(OperandFile { path, header: array.header, bytes: array.bytes, form });
        }

        let shape = arguments::shape("--shape", &arguments.shape, card, |axis| Some(files.shape()?[axis]))?;
        if let Some(first) = files.0.first().filter(|_| files.shape() != Some(shape)) {
            bail!("--shape disagrees with {}, which has shape {:?}", first.path.display(), first.header.shape);
        }
        let mut written = Vec::new();
        for (operand, path) in outputs {
            let (element, form) = match (operand.format, files.0.first()) {
                (Format::Raw { .. }, Some(like)) => (like.header.element, like.form),
                _ => (declared_element(operand), Form::declared(card, operand)),
            };
            let header = Header { element, shape: form.array_shape(shape) };
            tensor_file::check_writable(&path, &header)?;
            ensure!(!written.contains(&path::absolute(&path)?), "{} is given for two outputs", path.display());
            written.push(path::absolute(&path)?);
            files.0.push(OperandFile { path, header, bytes: Vec::new(), form });
        }
        Ok(files)
    }

    fn shape(&self) -> Option<Shape> {
        self.0.first().map(|file| file.form.shape(&file.header.shape))
    }

    /// Applies the rules of a job to tensors like these, laid end to end.
    pub fn check_job(&self, card: &Card, tile: Shape) -> Result<()> {
        let mut address = 0;
        let bindings = self.0.iter().map(|file| {
            let shape = file.form.shape(&file.header.shape);
            let tensor = Tensor {
                address,
                shape,
                layout: Layout::dense(file.header.element.bytes().saturating_mul(file.form.channels() as u32), shape),
            };
            address = tensor.bounds().end;
            Binding::from(tensor)
        });
        Job { bindings: bindings.collect(), tile: Some(tile), ..Job::default() }.plan(card)?;
        Ok(())
    }
}

fn paths<'a>(
    card: &'a Card,
    direction: Direction,
    flag: &str,
    given: &[Named<PathBuf>],
) -> Result<Vec<(&'a Operand, PathBuf)>> {
    let operands: Vec<_> = card.operands_going(direction).map(|(_, operand)| operand).collect();
    let paths = by_name(flag, given, &Vec::from_iter(operands.iter().map(|operand| operand.name.as_str())))?;
    let pair = |(operand, path): (&'a Operand, Option<&PathBuf>)| {
        Ok((
            operand,
            path.with_context(|| {
                format!("the {} `{1}` needs a file: {flag} {1}=FILE", direction.name(), operand.name)
            })?
            .clone(),
        ))
    };
    operands.into_iter().zip(paths).map(pair).collect()
}

fn declared_element(operand: &Operand) -> Element {
    match operand.format {
        Format::Typed { element, .. } => element,
        Format::Raw { .. } => Element::U8,
    }
}

/// A raw file has the design's element, and the shape of `--shape` or of an input before it. On one axis, its length tells.
fn raw_header(
    card: &Card,
    operand: &Operand,
    length: u64,
    given: &[Named<u32>],
    known: Option<Shape>,
) -> Result<Header> {
    let by_length =
        u32::try_from(length / operand.format.element_bytes().unwrap_or(1)).ok().filter(|_| card.rank() == 1);
    let shape = arguments::shape("--shape", given, card, |axis| known.map(|shape| shape[axis]).or(by_length))?;
    Ok(Header { element: declared_element(operand), shape: Form::declared(card, operand).array_shape(shape) })
}
