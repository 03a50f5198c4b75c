//! The functions that formulas have.

use rustpython_parser::ast::{Expr, ExprCall};

use super::scope::Scope;
use super::value::{Value, check_length};
use crate::error::{Mistake, refuse};
use crate::graph::Id;

const FUNCTIONS: &str = "abs(v), min(...), max(...), sum(list), sorted(list), isqrt(v), clamp(v, low, high), any(list), all(list), \
    int(v), bool(v), len(list), range(...), enumerate(list) and zip(...)";
const LEAST: usize = 0;
const GREATEST: usize = 1;

impl Scope<'_> {
    pub fn call(&mut self, call: &ExprCall) -> Result<Value, Mistake> {
        let name = call.func.as_name_expr().filter(|_| call.keywords.is_empty()).map_or("", |name| name.id.as_str());
        if name == "range" {
            return self.range(&call.args);
        }
        let arguments = self.evaluate_all(&call.args)?;
        let items: usize = arguments.iter().map(|argument| argument.items().map_or(0, |items| items.len())).sum();
        self.builder.spend(items)?;
        match (name, arguments.as_slice()) {
            ("sorted", [list]) => Value::of_numbers(self.builder.sorted(list.numbers()?)?),
            ("enumerate", [list]) => {
                let counts = self.counting(0, 1, list.items()?.len())?;
                zip(&[counts, list.clone()])
            }
            ("zip", [_, ..]) => zip(&arguments),
            _ => self.number_of_call(name, &arguments).map(Value::Number),
        }
    }

    fn number_of_call(&mut self, name: &str, arguments: &[Value]) -> Result<Id, Mistake> {
        let builder = &mut self.builder;
        match (name, arguments) {
            ("abs", [value]) => builder.magnitude(value.number()?),
            ("isqrt", [value]) => builder.square_root(value.number()?),
            ("int", [value]) => value.number(),
            ("bool", [value]) => builder.truth(value.number()?),
            ("len", [list]) => builder.constant(list.items()?.len() as i128),
            ("sum", [list]) => builder.sum(list.numbers()?.into_iter().map(|term| (term, 1))),
            ("clamp", [value, low, high]) => {
                let raised = builder.extreme(&[value.number()?, low.number()?], GREATEST)?;
                builder.extreme(&[raised, high.number()?], LEAST)
            }
            ("min" | "max", [first, others @ ..]) => {
                let values = if others.is_empty() {
                    first.numbers()?
                } else {
                    arguments.iter().map(Value::number).collect::<Result<_, _>>()?
                };
                if values.is_empty() {
                    return refuse(format!("an empty list has no {name}"));
                }
                builder.extreme(&values, if name == "min" { LEAST } else { GREATEST })
            }
            ("any" | "all", [list]) => {
                let mut truths = vec![builder.constant((name == "all").into())?];
                for value in list.numbers()? {
                    truths.push(builder.truth(value)?);
                }
                builder.extreme(&truths, if name == "all" { LEAST } else { GREATEST })
            }
            _ => refuse(format!("the functions are {FUNCTIONS}")),
        }
    }

    fn range(&mut self, arguments: &[Expr]) -> Result<Value, Mistake> {
        if arguments.iter().any(Expr::is_attribute_expr) {
            return refuse("a sum along a whole axis is not supported; a range here has constant bounds");
        }
        let bounds = arguments.iter().map(|argument| self.constant(argument)).collect::<Result<Vec<_>, _>>()?;
        let (start, stop, step) = match bounds[..] {
            [stop] => (0, stop, 1),
            [start, stop] => (start, stop, 1),
            [start, stop, step] if step != 0 => (start, stop, step),
            _ => {
                return refuse(
                    "write range(stop), range(start, stop), or range(start, stop, step) with a step that is not 0",
                );
            }
        };
        let count = ((stop - start + step - step.signum()) / step).max(0);
        self.counting(start, step, usize::try_from(count).unwrap_or(usize::MAX))
    }

    fn counting(&mut self, start: i128, step: i128, count: usize) -> Result<Value, Mistake> {
        self.builder.spend(check_length(count)?)?;
        Value::of_numbers(
            (0..count as i128).map(|index| self.builder.constant(start + index * step)).collect::<Result<_, _>>()?,
        )
    }
}

fn zip(lists: &[Value]) -> Result<Value, Mistake> {
    let lists = lists.iter().map(Value::items).collect::<Result<Vec<_>, _>>()?;
    let row = |index: usize| Value::list(lists.iter().map(|list| list[index].clone()).collect());
    Value::list((0..lists.iter().map(|list| list.len()).min().unwrap_or(0)).map(row).collect::<Result<_, _>>()?)
}
