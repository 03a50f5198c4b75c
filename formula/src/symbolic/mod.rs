//! Arithmetic on values that are not known yet. Each operation works out its range, folds what is constant, and refuses
//! what could go wrong.

mod arithmetic;
mod builder;
mod conditions;
mod facts;
mod selection;

pub(crate) use builder::Builder;
