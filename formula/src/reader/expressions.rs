//! Operators, conditions and comprehensions.

use rustpython_parser::ast::{BoolOp, CmpOp, Comprehension, Constant, Expr, ExprCompare, Operator, Ranged, UnaryOp};

use super::scope::Scope;
use super::value::{Value, check_length};
use crate::error::{Mistake, refuse};
use crate::graph::{Bitwise, Id};

const NO_FLOATS: &str = "formulas have no floating point";

impl Scope<'_> {
    pub fn evaluate(&mut self, expression: &Expr) -> Result<Value, Mistake> {
        self.builder
            .spend(1)
            .and_then(|()| self.evaluate_unplaced(expression))
            .map_err(|mistake| mistake.at(expression.range()))
    }

    pub fn number(&mut self, expression: &Expr) -> Result<Id, Mistake> {
        self.evaluate(expression)?.number().map_err(|mistake| mistake.at(expression.range()))
    }

    /// A number that shapes the hardware, such as the bound of a loop.
    pub fn constant(&mut self, expression: &Expr) -> Result<i128, Mistake> {
        let id = self.number(expression)?;
        let problem = "this must be a constant, since loops are unrolled; choose by data with `a if condition else b`";
        self.builder.value(id).ok_or_else(|| Mistake::new(problem).at(expression.range()))
    }

    fn evaluate_unplaced(&mut self, expression: &Expr) -> Result<Value, Mistake> {
        match expression {
            Expr::Constant(literal) => self.literal(&literal.value).map(Value::Number),
            Expr::Name(name) => match self.table(&name.id) {
                Some(table) => self.entry(table, &[]),
                None => self.look_up(&name.id),
            },
            Expr::Attribute(field) => match (field.value.as_name_expr(), self.axis(&field.attr)) {
                (Some(name), Some(axis)) if name.id.as_str() == "size" => self.size(axis).map(Value::Number),
                _ => refuse(format!("only `size` has fields, which are the axes {}", self.indices())),
            },
            Expr::List(list) => Value::list(self.evaluate_all(&list.elts)?),
            Expr::Tuple(tuple) => Value::list(self.evaluate_all(&tuple.elts)?),
            Expr::UnaryOp(unary) => self.unary(unary.op, &unary.operand).map(Value::Number),
            Expr::BinOp(binary) => {
                let (left, right) = (self.evaluate(&binary.left)?, self.evaluate(&binary.right)?);
                self.binary(binary.op, left, right)
            }
            Expr::Compare(chain) => {
                let left = self.number(&chain.left)?;
                self.compare(left, chain, 0).map(Value::Number)
            }
            Expr::BoolOp(chain) => self.short_circuit(chain.op, &chain.values),
            Expr::IfExp(choice) => {
                let condition = self.number(&choice.test)?;
                self.branch(condition, |scope| scope.evaluate(&choice.body), |scope| scope.evaluate(&choice.orelse))
            }
            Expr::ListComp(list) => self.comprehension(&list.elt, &list.generators),
            Expr::GeneratorExp(list) => self.comprehension(&list.elt, &list.generators),
            Expr::Subscript(subscript) => self.subscript(subscript),
            Expr::Call(call) => self.call(call),
            _ => {
                refuse("formulas have only integers, lists, operators, conditions, comprehensions and a few functions")
            }
        }
    }

    pub fn evaluate_all(&mut self, expressions: &[Expr]) -> Result<Vec<Value>, Mistake> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    fn literal(&mut self, literal: &Constant) -> Result<Id, Mistake> {
        match literal {
            Constant::Int(number) => self.builder.constant(i128::try_from(number).unwrap_or(i128::MAX)),
            Constant::Bool(truth) => self.builder.constant((*truth).into()),
            Constant::Float(_) | Constant::Complex { .. } => {
                refuse(format!("{NO_FLOATS}; scale it to an integer, as in 77 * v >> 8 for 0.3 * v"))
            }
            _ => refuse("this is not an integer"),
        }
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Expr) -> Result<Id, Mistake> {
        let (a, one) = (self.number(operand)?, self.builder.constant(1)?);
        match operator {
            UnaryOp::UAdd => Ok(a),
            UnaryOp::USub => self.builder.sum([(a, -1)]),
            UnaryOp::Invert => self.builder.sum([(a, -1), (one, -1)]),
            UnaryOp::Not => self.builder.not(a),
        }
    }

    fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Result<Value, Mistake> {
        let (a, b) = match (operator, &left, &right) {
            (Operator::Add, Value::List(left, _), Value::List(right, _)) => {
                self.builder.spend(left.len() + right.len())?;
                return Value::list([&left[..], &right[..]].concat());
            }
            (Operator::Mult, Value::List(items, _), &Value::Number(times))
            | (Operator::Mult, &Value::Number(times), Value::List(items, _)) => {
                let times = self
                    .builder
                    .value(times)
                    .ok_or_else(|| Mistake::new("a list can be repeated only a constant number of times"))?;
                let length =
                    check_length(usize::try_from(times.max(0)).unwrap_or(usize::MAX).saturating_mul(items.len()))?;
                self.builder.spend(length)?;
                return Value::list(items.iter().cycle().take(length).cloned().collect());
            }
            _ => (left.number()?, right.number()?),
        };
        let builder = &mut self.builder;
        Ok(Value::Number(match operator {
            Operator::Add => builder.sum([(a, 1), (b, 1)]),
            Operator::Sub => builder.sum([(a, 1), (b, -1)]),
            Operator::Mult => builder.product(a, b),
            Operator::FloorDiv => builder.quotient(a, b),
            Operator::Mod => builder.remainder(a, b),
            Operator::Pow => builder.power(a, b),
            Operator::LShift => builder.shift_left(a, b),
            Operator::RShift => builder.shift_right(a, b),
            Operator::BitAnd => builder.bitwise(Bitwise::And, a, b),
            Operator::BitOr => builder.bitwise(Bitwise::Or, a, b),
            Operator::BitXor => builder.bitwise(Bitwise::Xor, a, b),
            Operator::Div => refuse(format!("`/` gives a float, and {NO_FLOATS}; write `//`, which rounds down")),
            Operator::MatMult => refuse("formulas have no `@`; write the sum() of the products"),
        }?))
    }

    /// The comparisons of `chain` from number `link` on, whose left side is `left`.
    fn compare(&mut self, left: Id, chain: &ExprCompare, link: usize) -> Result<Id, Mistake> {
        let right = self.number(&chain.comparators[link])?;
        let (found, is_negated) = match chain.ops[link] {
            operator @ (CmpOp::Lt | CmpOp::GtE) => (self.builder.less(left, right)?, operator == CmpOp::GtE),
            operator @ (CmpOp::Gt | CmpOp::LtE) => (self.builder.less(right, left)?, operator == CmpOp::LtE),
            operator @ (CmpOp::Eq | CmpOp::NotEq) => (self.builder.equal(left, right)?, operator == CmpOp::NotEq),
            _ => return refuse("formulas compare with < <= == != >= and >; for `in`, write any(a == b for b in list)"),
        };
        let holds = if is_negated { self.builder.not(found)? } else { found };
        if link + 1 == chain.ops.len() {
            return Ok(holds);
        }
        let rest = |scope: &mut Self| {
            let right = scope.builder.narrowed(right)?;
            scope.compare(right, chain, link + 1).map(Value::Number)
        };
        self.branch(holds, rest, |scope| scope.builder.constant(0).map(Value::Number))?.number()
    }

    /// As in Python, the result is the last operand that was looked at, and not just its truth.
    fn short_circuit(&mut self, operator: BoolOp, operands: &[Expr]) -> Result<Value, Mistake> {
        let [first, rest @ ..] = operands else { unreachable!("an operator has operands") };
        if rest.is_empty() {
            return self.evaluate(first);
        }
        let first = self.number(first)?;
        let own = |scope: &mut Self| scope.builder.narrowed(first).map(Value::Number);
        let others = |scope: &mut Self| scope.short_circuit(operator, rest);
        if operator == BoolOp::And { self.branch(first, others, own) } else { self.branch(first, own, others) }
    }

    /// A branch that a constant rules out is not read at all, so it may divide by zero or index past a list.
    fn branch(
        &mut self,
        condition: Id,
        if_true: impl FnOnce(&mut Self) -> Result<Value, Mistake>,
        if_false: impl FnOnce(&mut Self) -> Result<Value, Mistake>,
    ) -> Result<Value, Mistake> {
        let truth = self.builder.truth(condition)?;
        match self.builder.value(truth) {
            Some(0) => if_false(self),
            Some(_) => if_true(self),
            None => {
                let (a, b) = (self.assuming(condition, true, if_true)?, self.assuming(condition, false, if_false)?);
                self.merge(&[a, b], &mut |scope, options| scope.builder.choice(truth, options[0], options[1]))
            }
        }
    }

    fn assuming(
        &mut self,
        condition: Id,
        holds: bool,
        evaluate: impl FnOnce(&mut Self) -> Result<Value, Mistake>,
    ) -> Result<Value, Mistake> {
        let branch = self.builder.enter(condition, holds)?;
        let value = evaluate(self);
        self.builder.leave(branch);
        value
    }

    /// One of `options`, as `choose` picks among numbers. Lists are chosen from item by item.
    pub fn merge(
        &mut self,
        options: &[Value],
        choose: &mut impl FnMut(&mut Self, &[Id]) -> Result<Id, Mistake>,
    ) -> Result<Value, Mistake> {
        self.builder.spend(1 + options.len() / 16)?;
        if let Ok(numbers) = options.iter().map(Value::number).collect::<Result<Vec<_>, _>>() {
            return choose(self, &numbers).map(Value::Number);
        }
        let lists = options.iter().map(Value::items).collect::<Result<Vec<_>, _>>();
        let Some(lists) = lists.ok().filter(|lists| lists.iter().all(|list| list.len() == lists[0].len())) else {
            return refuse("data chooses among these, so they must all be numbers, or all be lists of one length");
        };
        let item = |index: usize| self.merge(&Vec::from_iter(lists.iter().map(|list| list[index].clone())), choose);
        Value::list((0..lists[0].len()).map(item).collect::<Result<_, _>>()?)
    }

    fn comprehension(&mut self, item: &Expr, loops: &[Comprehension]) -> Result<Value, Mistake> {
        let mut items = Vec::new();
        self.unroll(item, loops, &mut items)?;
        Value::list(items)
    }

    fn unroll(&mut self, item: &Expr, loops: &[Comprehension], items: &mut Vec<Value>) -> Result<(), Mistake> {
        let Some((outer, inner)) = loops.split_first() else {
            items.push(self.evaluate(item)?);
            return check_length(items.len()).map(drop);
        };
        let values = self.evaluate(&outer.iter)?.items().map_err(|mistake| mistake.at(outer.iter.range()))?;
        for value in values.iter() {
            let bound_before = self.locals.len();
            self.bind(&outer.target, value).map_err(|mistake| mistake.at(outer.target.range()))?;
            if outer
                .ifs
                .iter()
                .try_fold(true, |holds, filter| Ok::<_, Mistake>(holds && self.constant(filter)? != 0))?
            {
                self.unroll(item, inner, items)?;
            }
            self.locals.truncate(bound_before);
        }
        Ok(())
    }

    /// Adds the names of `target` to the locals.
    pub fn bind(&mut self, target: &Expr, value: &Value) -> Result<(), Mistake> {
        self.builder.spend(1)?;
        let targets = match target {
            Expr::Name(name) => {
                self.locals.push((name.id.to_string(), value.clone()));
                return Ok(());
            }
            Expr::Tuple(tuple) => &tuple.elts,
            Expr::List(list) => &list.elts,
            _ => return refuse("only a name, or a tuple of names, can take a value here"),
        };
        let items = value.items()?;
        if items.len() != targets.len() {
            return refuse(format!("these are {} names, for {} values", targets.len(), items.len()));
        }
        targets.iter().zip(items.iter()).try_for_each(|(target, item)| self.bind(target, item))
    }
}
