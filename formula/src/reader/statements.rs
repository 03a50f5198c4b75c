//! The definitions of constants, stages and outputs.

use rustpython_parser::ast::{Expr, ExprSubscript, Ranged, Stmt};

use super::scope::{Definition, Scope};
use super::subscripts::indices;
use super::syntax;
use super::value::Value;
use crate::declarations::{Border, Declarations, Declared, External};
use crate::error::{FormulaError, Mistake, refuse};
use crate::extents::{Extents, Rate};
use crate::graph::Id;
use crate::limits;
use crate::program::{Program, Source, Tensor};
use crate::range::Range;

impl Program {
    /// Reads and checks formulas. All their lines may be indented alike.
    pub fn parse(text: &str, declarations: &Declarations) -> Result<Self, FormulaError> {
        let text = textwrap::dedent(text.trim_start_matches('\u{feff}'));
        read(&text, declarations).map_err(|mistake| mistake.shown_in(&text))
    }
}

fn read(text: &str, declarations: &Declarations) -> Result<Program, Mistake> {
    let input = |(input, border): &(Declared, Border)| Tensor {
        name: input.name.clone(),
        ranges: vec![Range::of_element(input.element); input.channels],
        border: *border,
        source: Source::Input,
        samplings: Vec::new(),
        axes: (0..declarations.axes.len()).collect(),
    };
    let mut extents = Extents::default();
    declarations.inputs.iter().for_each(|_| extents.add_tensor());
    let mut scope = Scope {
        declarations,
        builder: Default::default(),
        tensors: declarations.inputs.iter().map(input).collect(),
        extents: vec![extents; declarations.axes.len()],
        unread_inputs: (0..declarations.inputs.len()).collect(),
        constants: Default::default(),
        locals: Vec::new(),
        definition: None,
    };
    scope.add_externals()?;
    for statement in syntax::parse(text)? {
        scope
            .statement(&statement)
            .and_then(|()| scope.add_externals())
            .map_err(|mistake| mistake.at(statement.range()))?;
    }
    for External { result: Declared { name, .. }, .. } in &declarations.externals {
        if let Some(missing) = scope.missing_input(name) {
            return refuse(format!(
                "the stage `{name}` reads `{missing}`, which is no input, and no stage that can come before it"
            ));
        }
    }
    let stage = |name: &str| scope.tensor(name).filter(|&tensor| tensor >= declarations.inputs.len());
    if let Some(name) = declarations.borders.keys().find(|name| stage(name).is_none()) {
        return refuse(format!("there is a table [stage.{name}], but no formula defines a stage `{name}`"));
    }
    let output = |Declared { name, .. }: &Declared| {
        stage(name).ok_or_else(|| {
            Mistake::new(format!("no formula defines the output `{name}`; add {name}[{}] = ...", scope.indices()))
        })
    };
    let outputs = declarations.outputs.iter().map(output).collect::<Result<_, _>>()?;
    let tensors = with_samplings(scope.tensors, scope.extents, declarations)?;
    Ok(Program { graph: scope.builder.graph, tensors, tables: declarations.tables.clone(), outputs })
}

fn with_samplings(
    mut tensors: Vec<Tensor>,
    axes: Vec<Extents>,
    declarations: &Declarations,
) -> Result<Vec<Tensor>, Mistake> {
    let inputs = declarations.inputs.len();
    for (axis, (extents, name)) in axes.into_iter().zip(&declarations.axes).enumerate() {
        if !tensors[..inputs].iter().any(|input| input.axes.contains(&axis)) {
            return refuse(format!("no input is read along {name}, so nothing gives the job's size on that axis"));
        }
        let samplings = extents.solve(&tensors, axis, inputs)?;
        tensors.iter_mut().zip(samplings).for_each(|(tensor, sampling)| tensor.samplings.push(sampling));
    }
    let phases: u64 = tensors[0].samplings.iter().map(|sampling| u64::from(sampling.phases())).product();
    if phases > limits::ALL_PHASES.into() {
        return refuse(format!(
            "with their strides, the tensors repeat after {phases} elements of the finest, and the limit is {}",
            limits::ALL_PHASES
        ));
    }
    Ok(tensors)
}

impl Scope<'_> {
    fn statement(&mut self, statement: &Stmt) -> Result<(), Mistake> {
        let Some(([target], value)) = statement.as_assign_stmt().map(|assign| (&assign.targets[..], &assign.value))
        else {
            return refuse(format!(
                "a statement is `name[{}] = value` for a stage, or `name = value` for a constant",
                self.indices()
            ));
        };
        if let Expr::Subscript(target) = target {
            return self.stage(target, value);
        }
        let value = self.evaluate(value)?;
        self.bind(target, &value).map_err(|mistake| mistake.at(target.range()))?;
        for (name, value) in std::mem::take(&mut self.locals) {
            self.check_is_new(&name).map_err(|mistake| mistake.at(target.range()))?;
            if self.output(&name).is_some() {
                return refuse(format!("`{name}` is an output, so write {name}[{}] = ...", self.indices()));
            }
            self.constants.insert(name, value);
        }
        Ok(())
    }

    fn output(&self, name: &str) -> Option<&Declared> {
        self.declarations.outputs.iter().find(|output| output.name == name)
    }

    fn check_is_new(&self, name: &str) -> Result<(), Mistake> {
        let is_taken = self.tensor(name).or(self.param(name)).or(self.axis(name)).is_some()
            || self.constants.contains_key(name)
            || self.declarations.tables.iter().any(|table| table.name == name)
            || self.declarations.externals.iter().any(|external| external.result.name == name);
        if is_taken || name == "size" {
            return refuse(format!("`{name}` has a meaning already, and a name keeps its meaning; choose another"));
        }
        Ok(())
    }

    fn stage(&mut self, target: &ExprSubscript, formula: &Expr) -> Result<(), Mistake> {
        let definition = self.definition(target).map_err(|mistake| mistake.at(target.range))?;
        let (name, axes) = (definition.name.clone(), definition.axes.clone());
        self.begin_stage()?;
        self.definition = Some(definition);
        let values = self.channels(formula).map_err(|mistake| mistake.at(formula.range()))?;
        self.definition = None;

        let ranges = Vec::from_iter(values.iter().map(|&value| self.builder.range(value)));
        self.end_stage(name, axes, ranges, Source::Formula(values)).map_err(|mistake| mistake.at(formula.range()))
    }

    /// Adds each external stage as soon as all that it reads is there.
    fn add_externals(&mut self) -> Result<(), Mistake> {
        let is_due = |scope: &Self, name: &str| scope.tensor(name).is_none() && scope.missing_input(name).is_none();
        while let Some(external) =
            self.declarations.externals.iter().find(|external| is_due(self, &external.result.name))
        {
            let (Declared { name, element, channels }, mut windows) = (&external.result, Vec::new());
            self.begin_stage()?;
            for (from, halo) in &external.windows {
                let tensor = self.tensor(from).expect("nothing is missing");
                if self.tensors[tensor].axes.len() < self.extents.len() {
                    return refuse(format!("the stage `{name}` is Verilog, so `{from}` must have every axis"));
                }
                self.unread_inputs.remove(&tensor);
                (0..self.extents.len()).try_for_each(|axis| self.link(axis, tensor, Rate::SAME))?;
                windows.push((tensor, *halo));
            }
            self.end_stage(
                name.clone(),
                (0..self.extents.len()).collect(),
                vec![Range::of_element(*element); *channels],
                Source::External { windows, lanes: 1 },
            )?;
        }
        Ok(())
    }

    fn begin_stage(&mut self) -> Result<(), Mistake> {
        if self.tensors.len() - self.declarations.inputs.len() == limits::STAGES {
            return refuse(format!("there are more than {} stages, which is the limit", limits::STAGES));
        }
        self.extents.iter_mut().for_each(Extents::add_tensor);
        Ok(())
    }

    fn end_stage(&mut self, name: String, axes: Vec<usize>, ranges: Vec<Range>, source: Source) -> Result<(), Mistake> {
        self.output(&name).map_or(Ok(()), |output| check_output(output, &ranges))?;
        let of_first_input = self.declarations.inputs.first().map_or(Border::Constant(0), |&(_, border)| border);
        let border = self.declarations.borders.get(&name).copied().unwrap_or(of_first_input);
        self.tensors.push(Tensor { name, ranges, border, source, samplings: Vec::new(), axes });
        Ok(())
    }

    fn definition(&self, target: &ExprSubscript) -> Result<Definition, Mistake> {
        let name_of = |expression: &Expr| expression.as_name_expr().map(|name| name.id.to_string());
        let names = indices(target).iter().map(name_of).collect::<Option<Vec<_>>>().unwrap_or_default();
        let mut axes = Vec::from_iter(names.iter().map_while(|name| self.axis(name)));
        axes.reverse();
        let (rank, indices) = (axes.len(), self.indices());
        let has_axes = rank > 0 && names.len() <= rank + 1 && axes.is_sorted_by(|inner, outer| inner < outer);
        let Some(name) = name_of(&target.value).filter(|_| has_axes) else {
            return refuse(format!(
                "a stage is defined on axes in their order, as name[{indices}], or channel by channel as name[{indices}, c]"
            ));
        };
        if self.output(&name).is_some() && rank < self.declarations.axes.len() {
            return refuse(format!("an output has every axis, so write {name}[{indices}]"));
        }
        if !name.is_ascii() {
            return refuse(
                "a stage's name goes into the Verilog, which has only ASCII letters, digits and underscores",
            );
        }
        [&name].into_iter().chain(names.get(rank)).try_for_each(|name| self.check_is_new(name))?;
        Ok(Definition { name, axes, channel_name: names.get(rank).cloned(), channels: None })
    }

    /// The value of each channel of the stage that is being defined.
    fn channels(&mut self, formula: &Expr) -> Result<Vec<Id>, Mistake> {
        for axis in self.definition.iter().flat_map(|definition| definition.axes.clone()).collect::<Vec<_>>() {
            let position = self.position(axis)?;
            self.locals.push((self.declarations.axes[axis].clone(), Value::Number(position)));
        }
        let values = match self.definition.as_ref().and_then(|definition| definition.channel_name.clone()) {
            Some(channel_name) => self.each_channel(&channel_name, formula)?,
            None => match self.evaluate(formula)? {
                Value::Number(value) => vec![value],
                list => list.numbers()?,
            },
        };
        self.locals.clear();
        if !(1..=limits::CHANNELS).contains(&values.len()) {
            return refuse(format!("this has {} channels, and a stage has 1 to {}", values.len(), limits::CHANNELS));
        }
        Ok(values)
    }

    fn each_channel(&mut self, channel_name: &str, formula: &Expr) -> Result<Vec<Id>, Mistake> {
        let mut values = Vec::new();
        loop {
            let channel = self.builder.constant(values.len() as i128)?;
            self.locals.push((channel_name.into(), Value::Number(channel)));
            values.push(self.number(formula)?);
            self.locals.pop();
            let Definition { name, channels, .. } = self.definition.as_ref().expect("a stage is being defined");
            match channels.or(self.output(name).map(|output| output.channels)) {
                Some(channels) if values.len() >= channels => return Ok(values),
                Some(_) => {}
                None => {
                    return refuse(format!(
                        "`{channel_name}` indexes no tensor, so nothing says how many channels there are; write a tuple"
                    ));
                }
            }
        }
    }
}

fn check_output(output: &Declared, ranges: &[Range]) -> Result<(), Mistake> {
    let Declared { name, element, channels } = output;
    if ranges.len() != *channels {
        return refuse(format!(
            "this has {} channels, and `{name}` has {channels}; set output.{name}.channels",
            ranges.len()
        ));
    }
    let held @ Range { low, high } = Range::of_element(*element);
    let Some(range) = ranges.iter().find(|&&range| !held.contains(range)) else { return Ok(()) };
    let wrap = if element.is_signed() { String::new() } else { format!(", or (...) & {high} to wrap") };
    refuse(format!(
        "this is {range}, and `{name}` is {element}, which holds {low} to {high}; write clamp(..., {low}, {high}){wrap}"
    ))
}
