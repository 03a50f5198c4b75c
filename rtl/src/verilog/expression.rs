//! From a signal to rust-hdl's expressions and statements, as one module sees it.
//!
//! That tree has no node for a literal whose width is a value, for `{a, b}` or for `a ? b : c`. Those enter it as
//! leaves.

use num_bigint::BigUint;
use rust_hdl_core::ast::{
    VerilogBlock as Block, VerilogBlockOrConditional as Otherwise, VerilogConditional, VerilogExpression as Expression,
    VerilogOp, VerilogOpUnary, VerilogStatement as Statement,
};

use super::nets::Nets;
use super::ports::Hierarchy;
use super::text;
use crate::graph::{Binary, Graph, Op, ScopeId, Signal};

/// Reads signals on behalf of one module, which gains the ports that it needs for that.
pub(super) struct Reader<'a, 'b> {
    pub graph: &'a Graph,
    pub nets: &'a Nets<'a>,
    pub hierarchy: &'b mut Hierarchy<'a>,
    pub scope: ScopeId,
}

impl<'a> Reader<'a, '_> {
    pub fn name(&mut self, signal: Signal) -> String {
        self.hierarchy.read(self.scope, signal, 0..signal.width())
    }

    /// Its name if it has one, and else what it is made of.
    pub fn expression(&mut self, signal: Signal) -> Expression {
        if self.nets.is_declared(signal) { Expression::Signal(self.name(signal)) } else { self.operation(signal) }
    }

    /// Statements that give `target` the value of `signal`.
    pub fn assignment(&mut self, target: &Expression, signal: Signal) -> Block {
        if self.inline_op(signal).is_some() && self.is_tree_of_choices(signal) {
            self.choices(target, signal)
        } else {
            vec![Statement::Assignment(target.clone(), self.expression(signal))]
        }
    }

    /// Whether it is a multiplexer of multiplexers, which reads better as `if` and `else` than as an expression.
    pub fn is_tree_of_choices(&self, signal: Signal) -> bool {
        let Op::Mux { high, low, .. } = self.graph.node(signal).op else { return false };
        [high, low].into_iter().any(|branch| matches!(self.inline_op(branch), Some(Op::Mux { .. })))
    }

    /// Statements that give `target` the value of a multiplexer, whether or not that has a name.
    pub fn choices(&mut self, target: &Expression, mux: Signal) -> Block {
        let Op::Mux { condition, high, low } = self.graph.node(mux).op else { unreachable!("it is a multiplexer") };
        choice(self.expression(condition), self.assignment(target, high), self.assignment(target, low))
    }

    /// What `signal` is made of, whether or not it has a name.
    pub fn operation(&mut self, signal: Signal) -> Expression {
        match &self.graph.node(signal).op {
            Op::Constant(value) => literal(signal.width(), value),
            Op::Not(inner) => self.negation(*inner),
            Op::Any(inner) => self.unary(VerilogOpUnary::Any, *inner),
            &Op::Binary(op, left, right) => self.binary(op, operator(op), left, right),
            &Op::Mux { condition, high, low } => Expression::Signal(text::conditional(
                [condition, high, low].map(|part| text::expression(&self.operand(part))),
            )),
            &Op::Slice { of, lowest } => {
                let name = self.hierarchy.read(self.scope, of, lowest..lowest + signal.width());
                slice(Expression::Signal(name), lowest, signal.width())
            }
            Op::Concat(parts) => self.concatenation(parts),
            op => unreachable!("{op:?} has a name"),
        }
    }

    fn inline_op(&self, signal: Signal) -> Option<&'a Op> {
        (!self.nets.is_declared(signal)).then(|| &self.graph.node(signal).op)
    }

    /// In parentheses unless it binds tightly, so that no reader needs Verilog's table of precedence.
    fn operand(&mut self, signal: Signal) -> Box<Expression> {
        let expression = self.expression(signal);
        let is_loose = matches!(expression, Expression::Binary(..) | Expression::Unary(VerilogOpUnary::Any, _))
            || matches!(self.inline_op(signal), Some(Op::Mux { .. }));
        Box::new(if is_loose { Expression::Paren(Box::new(expression)) } else { expression })
    }

    /// Verilog takes no second unary operator after one.
    fn unary(&mut self, operator: VerilogOpUnary, inner: Signal) -> Expression {
        let operand = self.operand(inner);
        Expression::Unary(
            operator,
            if matches!(*operand, Expression::Unary(..)) { Box::new(Expression::Paren(operand)) } else { operand },
        )
    }

    /// It is never `>=`, for which Yosys builds a test for equality beside the carry chain.
    fn negation(&mut self, inner: Signal) -> Expression {
        match self.inline_op(inner) {
            Some(&Op::Binary(op @ Binary::Equal, left, right)) => self.binary(op, VerilogOp::Ne, left, right),
            Some(&Op::Any(bits)) => {
                Expression::Binary(self.operand(bits), VerilogOp::Eq, Box::new(literal(bits.width(), &BigUint::ZERO)))
            }
            _ => self.unary(VerilogOpUnary::Not, inner),
        }
    }

    fn binary(&mut self, op: Binary, operator: VerilogOp, left: Signal, right: Signal) -> Expression {
        let mut side = |signal: Signal, is_left: bool| match (op, self.inline_op(signal)) {
            (Binary::SignedLess | Binary::SignedMul, _) => {
                Box::new(Expression::Signed(Box::new(self.expression(signal))))
            }
            (Binary::And | Binary::Or, Some(Op::Binary(inner, ..))) if *inner == op => {
                Box::new(self.expression(signal))
            }
            (Binary::Add | Binary::Sub, Some(Op::Binary(Binary::Add | Binary::Sub, ..))) if is_left => {
                Box::new(self.expression(signal))
            }
            _ => self.operand(signal),
        };
        Expression::Binary(side(left, true), operator, side(right, false))
    }

    fn concatenation(&mut self, parts: &[Signal]) -> Expression {
        let runs = Vec::from_iter(parts.chunk_by(|a, b| a == b).rev().map(|run| {
            let part = text::expression(&self.expression(run[0]));
            if run.len() == 1 { part } else { format!("{{{}{{{part}}}}}", run.len()) }
        }));
        Expression::Signal(if let [replication] = &runs[..] { replication.clone() } else { text::concatenation(&runs) })
    }
}

fn operator(op: Binary) -> VerilogOp {
    match op {
        Binary::And => VerilogOp::BitAnd,
        Binary::Or => VerilogOp::BitOr,
        Binary::Xor => VerilogOp::BitXor,
        Binary::Add => VerilogOp::Add,
        Binary::Sub => VerilogOp::Sub,
        Binary::Mul | Binary::SignedMul => VerilogOp::Mul,
        Binary::Equal => VerilogOp::Eq,
        Binary::Less | Binary::SignedLess => VerilogOp::Lt,
        Binary::ShiftLeft => VerilogOp::Shl,
        Binary::ShiftRight => VerilogOp::Shr,
    }
}

fn literal(width: u32, value: &BigUint) -> Expression {
    Expression::Signal(if value.bits() <= 8 { format!("{width}'d{value}") } else { format!("{width}'h{value:x}") })
}

pub(super) fn slice(of: Expression, lowest: u32, width: u32) -> Expression {
    let range = if width == 1 { lowest.to_string() } else { format!("{}:{lowest}", lowest + width - 1) };
    Expression::Index(Box::new(of), Box::new(Expression::Signal(range)))
}

/// `if (test) then else rest`
pub(super) fn choice(test: Expression, then: Block, mut rest: Block) -> Block {
    let otherwise = match rest.as_slice() {
        [] => Otherwise::None,
        [Statement::If(_)] => Otherwise::Conditional(Box::new(rest.remove(0))),
        _ => Otherwise::Block(rest),
    };
    vec![Statement::If(VerilogConditional { test, then, otherwise })]
}
