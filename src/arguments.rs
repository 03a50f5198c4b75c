//! The forms of argument that several commands share.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use tilewright_design::Design;
use tilewright_model::{Card, Scheme, Shape};

/// `NAME=VALUE`.
#[derive(Clone, Debug)]
pub struct Named<T> {
    pub name: String,
    pub value: T,
}

impl<T: FromStr<Err: Display>> FromStr for Named<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
        Ok(Self {
            name: name.trim().into(),
            value: value.trim().parse().map_err(|error| format!("{value:?}: {error}"))?,
        })
    }
}

/// A design file, and what the command line changes in it.
#[derive(clap::Args)]
pub struct DesignArguments {
    /// The design file
    pub design: PathBuf,
    /// Use this scheme, and not the file's: duplex, simplex or double
    #[arg(long)]
    scheme: Option<Scheme>,
}

impl DesignArguments {
    pub fn load(&self) -> Result<Design> {
        with_scheme(Design::load(&self.design)?, self.scheme)
    }
}

pub fn with_scheme(design: Design, scheme: Option<Scheme>) -> Result<Design> {
    Ok(match scheme {
        Some(scheme) => design.with_scheme(scheme)?,
        None => design,
    })
}

/// The value that `given` has for each of `names`. Any other name, or one given twice, is an error of `flag`.
pub fn by_name<'a, T>(flag: &str, given: &'a [Named<T>], names: &[&str]) -> Result<Vec<Option<&'a T>>> {
    let mut values = vec![None; names.len()];
    for Named { name, value } in given {
        let known = || if names.is_empty() { "none".into() } else { names.join(", ") };
        let index = names
            .iter()
            .position(|known| known == name)
            .with_context(|| format!("{flag} {name}: the design has no such name; it has {}", known()))?;
        ensure!(values[index].replace(value).is_none(), "{flag} {name} is given twice");
    }
    Ok(values)
}

/// The sizes that `flag` gives to axes. `otherwise` answers for those that it leaves out.
pub fn shape(flag: &str, given: &[Named<u32>], card: &Card, otherwise: impl Fn(usize) -> Option<u32>) -> Result<Shape> {
    let names: Vec<_> = card.axes.iter().map(|axis| axis.name.as_str()).collect();
    let mut shape = Shape::default();
    for (axis, size) in by_name(flag, given, &names)?.into_iter().enumerate() {
        let example = || Vec::from_iter(names.iter().map(|name| format!("{name}=N"))).join(",");
        shape[axis] = size
            .copied()
            .or(otherwise(axis))
            .with_context(|| format!("the size on {} is unknown; give {flag} {}", names[axis], example()))?;
    }
    Ok(shape)
}
