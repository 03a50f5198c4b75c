//! Prints modules. rust-hdl's own printer knows only combinational processes, so this is another visitor of its tree.

use rust_hdl_core::ast::{
    VerilogBlock, VerilogBlockOrConditional, VerilogConditional, VerilogExpression, VerilogLoop, VerilogOp,
    VerilogOpUnary, VerilogStatement,
};
use rust_hdl_core::verilog_visitor::{VerilogVisitor, walk_block};
use textwrap::{Options, WordSplitter};

use super::syntax::{Declaration, Instance, Item, Module, Port};

const COLUMNS: usize = 120;
const INDENT: &str = "    ";
/// Stands for a space at which a line must not break, until the line has been wrapped.
const GLUE: &str = "\u{a0}";
/// What is in parentheses or braces stays on one line if it is no longer than this.
const MOST_GLUED_BYTES: usize = 70;

pub(super) fn module(module: &Module) -> String {
    let mut printer = Printer::default();
    printer.header(module);
    printer.indented(|printer| printer.body(module));
    printer.end_line("endmodule");
    printer.text
}

pub(super) fn expression(expression: &VerilogExpression) -> String {
    let mut printer = Printer::default();
    printer.visit_expression(expression);
    printer.line
}

/// `{a, b}`
pub(super) fn concatenation(parts: &[String]) -> String {
    enclosed("{", &parts.join(", "), "}")
}

/// `a ? b : c`
pub(super) fn conditional([condition, high, low]: [String; 3]) -> String {
    format!("{condition} ?{GLUE}{high} :{GLUE}{low}")
}

fn enclosed(open: &str, text: &str, close: &str) -> String {
    format!("{open}{}{close}", if text.len() <= MOST_GLUED_BYTES { text.replace(' ', GLUE) } else { text.into() })
}

#[derive(Default)]
struct Printer {
    text: String,
    /// The line that is being written.
    line: String,
    depth: usize,
    /// Assignments are nonblocking.
    is_clocked: bool,
}

impl Printer {
    fn write(&mut self, text: &str) {
        self.line += text;
    }

    /// Ends the line with `text`, and wraps it if it is long.
    fn end_line(&mut self, text: &str) {
        let (first, rest) = (INDENT.repeat(self.depth), INDENT.repeat(self.depth + 2));
        let options = Options::new(COLUMNS).break_words(false).word_splitter(WordSplitter::NoHyphenation);
        let line = std::mem::take(&mut self.line) + text;
        self.text += &textwrap::fill(&line, options.initial_indent(&first).subsequent_indent(&rest)).replace(GLUE, " ");
        self.text += "\n";
    }

    /// A line that must not be wrapped, such as a comment or one with a string.
    fn whole_line(&mut self, text: &str) {
        self.text += &format!("{}{text}\n", INDENT.repeat(self.depth));
    }

    fn blank_line(&mut self) {
        if !self.text.ends_with("\n\n") {
            self.text += "\n";
        }
    }

    fn indented(&mut self, print: impl FnOnce(&mut Self)) {
        self.depth += 1;
        print(self);
        self.depth -= 1;
    }

    fn header(&mut self, module: &Module) {
        module.purpose.lines().for_each(|line| self.whole_line(&format!("// {line}")));
        self.end_line(&format!("module {} (", module.name));
        let mut left = module.ports.iter().map(|group| group.ports.len()).sum::<usize>();
        self.indented(|printer| {
            for group in &module.ports {
                printer.whole_line(&format!("// {}", group.heading));
                for Port { is_input, attributes, declaration } in &group.ports {
                    left -= 1;
                    attributes.iter().for_each(|attributes| printer.whole_line(&format!("(* {attributes} *)")));
                    let (direction, comma) =
                        (if *is_input { "input " } else { "output" }, if left > 0 { "," } else { "" });
                    printer.whole_line(&format!("{direction} {}{comma}", declare(declaration)));
                }
                if left > 0 {
                    printer.blank_line();
                }
            }
        });
        self.end_line(");");
    }

    fn body(&mut self, module: &Module) {
        module.declarations.iter().for_each(|declaration| self.end_line(&format!("{};", declare(declaration))));
        let is_assignment = |item: &Item| matches!(item, Item::Wire(..) | Item::Assign(..));
        for (index, paragraph) in module.items.chunk_by(|a, b| is_assignment(a) && is_assignment(b)).enumerate() {
            if index > 0 || !module.declarations.is_empty() {
                self.blank_line();
            }
            paragraph.iter().for_each(|item| self.item(item));
        }
        if !module.unread.is_empty() {
            self.blank_line();
            self.whole_line("// Lint takes the bits that feed a net of this name to be unread on purpose.");
            self.end_line(&format!("wire unused$bits = &{{1'b0, {}}};", module.unread.join(", ")));
        }
    }

    fn item(&mut self, item: &Item) {
        self.is_clocked = matches!(item, Item::Clocked { .. });
        match item {
            Item::Wire(wire, value) => self.end_line(&format!("{} = {};", declare(wire), expression(value))),
            Item::Assign(name, value) => self.end_line(&format!("assign {name} = {};", expression(value))),
            Item::Combinational(body) => self.process("*", body),
            Item::Clocked { clock, body } => self.process(&format!("posedge {clock}"), body),
            Item::Verbatim(text) => text.lines().for_each(|line| self.whole_line(line)),
            Item::Instance(instance) => self.instance(instance),
        }
    }

    fn process(&mut self, event: &str, body: &VerilogBlock) {
        self.write(&format!("always @({event})"));
        match &body[..] {
            [VerilogStatement::If(choice)] if choice.then.len() > 1 && !has_else(choice) => {
                self.write(" ");
                self.visit_conditional(choice);
            }
            [choice @ VerilogStatement::If(_)] => {
                self.end_line("");
                self.indented(|printer| printer.visit_statement(choice));
            }
            _ => self.visit_block(body),
        }
    }

    fn instance(&mut self, Instance { module, parameters, name, connections }: &Instance) {
        let overrides = Vec::from_iter(parameters.iter().map(|(name, value)| format!(".{name}({value})")));
        let overrides = if overrides.is_empty() { String::new() } else { format!(" #({})", overrides.join(", ")) };
        self.whole_line(&format!("{module}{overrides} {name} ("));
        self.indented(|printer| {
            for (index, (port, wire)) in connections.iter().enumerate() {
                let comma = if index + 1 < connections.len() { "," } else { "" };
                printer.end_line(&format!(".{port}({}){comma}", expression(wire)));
            }
        });
        self.end_line(");");
    }
}

fn declare(Declaration { name, width, is_variable }: &Declaration) -> String {
    let range = if *width > 1 { format!("[{}:0] ", width - 1) } else { String::new() };
    format!("{} {range}{name}", if *is_variable { "reg " } else { "wire" })
}

fn has_else(choice: &VerilogConditional) -> bool {
    !matches!(choice.otherwise, VerilogBlockOrConditional::None)
}

impl VerilogVisitor for Printer {
    /// Ends the line that has been begun. Only a lone assignment goes without `begin` and `end`, so no `else` can
    /// dangle.
    fn visit_block(&mut self, block: &VerilogBlock) {
        self.write(" ");
        if let [VerilogStatement::Assignment(target, value)] = &block[..] {
            return self.visit_assignment(target, value);
        }
        self.end_line("begin");
        self.indented(|printer| walk_block(printer, block));
        self.end_line("end");
    }

    fn visit_conditional(&mut self, choice: &VerilogConditional) {
        self.write(&format!("if ({})", expression(&choice.test)));
        self.visit_block(&choice.then);
        match &choice.otherwise {
            VerilogBlockOrConditional::Block(block) => {
                self.write("else");
                self.visit_block(block);
            }
            VerilogBlockOrConditional::Conditional(next) => {
                self.write("else ");
                self.visit_statement(next);
            }
            VerilogBlockOrConditional::None => {}
        }
    }

    /// Its assignments are blocking, even in a clocked process.
    fn visit_loop(&mut self, VerilogLoop { index, from, to, block }: &VerilogLoop) {
        self.write(&format!("for ({index} = {}; {index} < {}; {index} = {index} + 1)", from.as_usize(), to.as_usize()));
        let was_clocked = std::mem::take(&mut self.is_clocked);
        self.visit_block(block);
        self.is_clocked = was_clocked;
    }

    fn visit_assignment(&mut self, target: &VerilogExpression, value: &VerilogExpression) {
        let operator = if self.is_clocked { "<=" } else { "=" };
        self.end_line(&format!("{} {operator} {};", expression(target), expression(value)));
    }

    fn visit_signal(&mut self, name: &str) {
        self.write(name);
    }

    fn visit_binop(&mut self, left: &VerilogExpression, op: &VerilogOp, right: &VerilogExpression) {
        let symbol = match op {
            VerilogOp::BitAnd => "&",
            VerilogOp::BitOr => "|",
            VerilogOp::BitXor => "^",
            VerilogOp::Add => "+",
            VerilogOp::Sub => "-",
            VerilogOp::Mul => "*",
            VerilogOp::Eq => "==",
            VerilogOp::Ne => "!=",
            VerilogOp::Lt => "<",
            VerilogOp::Shl => "<<",
            VerilogOp::Shr => ">>",
            _ => unreachable!("nothing is lowered to {op:?}"),
        };
        self.visit_expression(left);
        self.write(&format!(" {symbol}{GLUE}"));
        self.visit_expression(right);
    }

    fn visit_unop(&mut self, op: &VerilogOpUnary, operand: &VerilogExpression) {
        self.write(match op {
            VerilogOpUnary::Not => "~",
            VerilogOpUnary::Any => "|",
            _ => unreachable!("nothing is lowered to {op:?}"),
        });
        self.visit_expression(operand);
    }

    fn visit_paren(&mut self, inner: &VerilogExpression) {
        self.write(&enclosed("(", &expression(inner), ")"));
    }

    fn visit_signed(&mut self, inner: &VerilogExpression) {
        self.write(&format!("$signed({})", expression(inner)));
    }

    fn visit_index(&mut self, of: &VerilogExpression, index: &VerilogExpression) {
        self.write(&format!("{}[{}]", expression(of), expression(index)));
    }
}
