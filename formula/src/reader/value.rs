//! What an expression stands for.

use std::rc::Rc;

use crate::error::{Mistake, refuse};
use crate::graph::Id;
use crate::limits;

#[derive(Clone)]
pub(super) enum Value {
    Number(Id),
    /// A list, a tuple, a range or a generator, with the levels of lists that it is.
    List(Rc<[Value]>, usize),
}

pub(super) fn check_length(items: usize) -> Result<usize, Mistake> {
    if items > limits::LIST_ITEMS {
        return refuse(format!("this has more than {} items, which is the limit", limits::LIST_ITEMS));
    }
    Ok(items)
}

impl Value {
    pub fn list(items: Vec<Self>) -> Result<Self, Mistake> {
        check_length(items.len())?;
        let depth =
            1 + items.iter().map(|item| if let Self::List(_, depth) = item { *depth } else { 0 }).max().unwrap_or(0);
        if depth > limits::LIST_DEPTH {
            return refuse(format!("lists are nested more than {} deep, which is the limit", limits::LIST_DEPTH));
        }
        Ok(Self::List(items.into(), depth))
    }

    pub fn of_numbers(numbers: Vec<Id>) -> Result<Self, Mistake> {
        Self::list(numbers.into_iter().map(Self::Number).collect())
    }

    pub fn number(&self) -> Result<Id, Mistake> {
        match self {
            Self::Number(id) => Ok(*id),
            Self::List(items, _) => refuse(format!(
                "a number is needed here, and this is a list of {}; index it, or take its sum()",
                items.len()
            )),
        }
    }

    pub fn items(&self) -> Result<Rc<[Self]>, Mistake> {
        match self {
            Self::Number(_) => refuse("a list is needed here, and this is a number"),
            Self::List(items, _) => Ok(items.clone()),
        }
    }

    pub fn numbers(&self) -> Result<Vec<Id>, Mistake> {
        self.items()?.iter().map(Self::number).collect()
    }
}
