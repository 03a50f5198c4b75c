//! Describes a job, and submits it.

use std::sync::Arc;

use tilewright_model::{
    Binding, Coverage, Direction, Halo, Job, JobError, KernelKind, Number, Offset, Order, Plan, Shape, Tile,
};

use crate::allocation::Use;
use crate::binding::Form;
use crate::queue::Pending;
use crate::tensor::Array;
use crate::{Device, Error, Event, Scalar, Tensor};

/// A job that is being described. A mistake is reported when it is submitted.
#[must_use = "a job does nothing until it is submitted"]
pub struct JobBuilder<'a> {
    pub(crate) device: &'a Device,
    operands: Vec<Choices>,
    job: Job,
    counts_activity: bool,
    mistake: Option<Error>,
}

#[derive(Clone, Default)]
struct Choices {
    array: Option<Arc<Array>>,
    offset: Option<Offset>,
    halo: Option<Halo>,
}

/// A job that obeys every rule, to submit any number of times. It keeps its tensors alive, and uses them only while it runs.
pub struct Prepared {
    pub(crate) device: Device,
    pub(crate) plan: Arc<Plan>,
    pub(crate) arrays: Vec<(Arc<Array>, Form)>,
    counts_activity: bool,
}

impl Device {
    /// Starts to describe a job.
    pub fn job(&self) -> JobBuilder<'_> {
        JobBuilder {
            device: self,
            operands: vec![Choices::default(); self.card().operands.len()],
            job: Job::default(),
            counts_activity: false,
            mistake: None,
        }
    }
}

impl JobBuilder<'_> {
    /// Has the job read `tensor` as the input `name`.
    pub fn input<T: Scalar>(self, name: &str, tensor: &Tensor<T>) -> Self {
        self.bind(name, Direction::Input, &tensor.array)
    }

    /// Has the job write `tensor` as the output `name`.
    pub fn output<T: Scalar>(self, name: &str, tensor: &Tensor<T>) -> Self {
        self.bind(name, Direction::Output, &tensor.array)
    }

    /// Sets the parameter `name`. A float is rounded to the parameter's type, and an integer must fit it.
    pub fn param(mut self, name: &str, value: impl Into<Number>) -> Self {
        let params = &self.device.card().params;
        self.job.params.resize(params.len(), None);
        match find("parameter", name, params.iter().map(|param| param.name.as_str()).enumerate()) {
            Ok(param) => self.job.params[param] = Some(value.into()),
            Err(mistake) => _ = self.mistake.get_or_insert(mistake),
        }
        self
    }

    /// Uses another output tile than the design's.
    pub fn tile(mut self, tile: impl Into<Shape>) -> Self {
        self.job.tile = Some(tile.into());
        self
    }

    /// Uses another loop order than the design's.
    pub fn order(mut self, order: Order) -> Self {
        self.job.order = Some(order);
        self
    }

    /// Whether reads and writes take turns, which is faster on a memory with one data bus and slower on any other.
    /// By default they do if the engine was generated for such a memory. It takes an engine with block buffers.
    pub fn taking_turns(mut self, takes_turns: bool) -> Self {
        self.job.takes_turns = Some(takes_turns);
        self
    }

    /// Gives the raw input `name` another halo than the design's.
    pub fn halo(self, name: &str, halo: Halo) -> Self {
        self.choose(name, Some(Direction::Input), |choices| {
            choices.halo = Some(halo);
            Ok(())
        })
    }

    /// Works on a box of the tensors only. Halos come from the elements around it, so regions join without seams.
    pub fn region(mut self, offset: impl Into<Offset>, shape: impl Into<Shape>) -> Self {
        self.job.coverage = Coverage::Region(Tile { offset: offset.into(), shape: shape.into() });
        self
    }

    /// Works on one tile, anywhere. What lies outside a tensor is imported as padding, and is not exported.
    pub fn one_tile(mut self, offset: impl Into<Offset>, shape: impl Into<Shape>) -> Self {
        self.job.coverage = Coverage::OneTile(Tile { offset: offset.into(), shape: shape.into() });
        self
    }

    /// Puts the region or the one tile at another offset in the tensor of the operand `name`.
    pub fn at(self, name: &str, offset: impl Into<Offset>) -> Self {
        self.choose(name, None, |choices| {
            choices.offset = Some(offset.into());
            Ok(())
        })
    }

    /// Has its [`Counters`](crate::Counters) include the [`Activity`](crate::Activity), at a register read for each figure.
    pub fn count_activity(self) -> Self {
        Self { counts_activity: true, ..self }
    }

    /// Queues the job behind those submitted before, and returns at once. It holds its tensors until it ends.
    pub fn submit(self) -> Result<Event, Error> {
        self.prepare()?.submit()
    }

    /// Checks the job and does not run it.
    pub fn prepare(self) -> Result<Prepared, Error> {
        if self.device.card().kernel == KernelKind::Host {
            return Err(Error::WrongKernel(
                "the CPU is this design's kernel, so use start() and step through the tiles",
            ));
        }
        self.check()
    }

    fn bind(self, name: &str, direction: Direction, array: &Arc<Array>) -> Self {
        let is_ours = array.allocation.device == self.device.id();
        self.choose(name, Some(direction), |choices| match choices.array.replace(array.clone()) {
            Some(_) => Err(Error::BoundTwice { operand: name.into() }),
            None if !is_ours => Err(Error::ForeignTensor { operand: name.into() }),
            None => Ok(()),
        })
    }

    fn choose(
        mut self,
        name: &str,
        direction: Option<Direction>,
        choose: impl FnOnce(&mut Choices) -> Result<(), Error>,
    ) -> Self {
        let chosen =
            operand_index(self.device, name, direction).and_then(|operand| choose(&mut self.operands[operand]));
        self.mistake = self.mistake.or(chosen.err());
        self
    }

    pub(crate) fn check(mut self) -> Result<Prepared, Error> {
        if let Some(mistake) = self.mistake {
            return Err(mistake);
        }
        let card = self.device.card();
        let mut arrays = Vec::with_capacity(card.operands.len());
        self.job.bindings.reserve_exact(card.operands.len());
        for (operand, Choices { array, offset, halo }) in card.operands.iter().zip(self.operands) {
            let array = array.ok_or_else(|| JobError::Unbound { operand: operand.name.clone() })?;
            let form = Form::of(card, operand, array.element, &array.shape)?;
            self.job.bindings.push(Binding { tensor: form.tensor(operand, &array)?, offset, halo });
            arrays.push((array, form));
        }
        let plan = Arc::new(self.job.plan(card)?);
        Ok(Prepared { device: self.device.clone(), plan, arrays, counts_activity: self.counts_activity })
    }
}

impl Prepared {
    /// What the engine will do.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// As [`JobBuilder::submit`].
    pub fn submit(&self) -> Result<Event, Error> {
        let claims = self.device.card().operands.iter().zip(&self.arrays).map(|(operand, (array, _))| {
            array.claim(if operand.direction == Direction::Input { Use::JobRead } else { Use::JobWrite })
        });
        let job = Pending::new(self.plan.clone(), claims.collect::<Result<_, _>>()?, self.counts_activity);
        Event::of(&self.device, job)
    }
}

pub(crate) fn operand_index(device: &Device, name: &str, direction: Option<Direction>) -> Result<usize, Error> {
    let operands = device
        .card()
        .operands
        .iter()
        .enumerate()
        .filter(|(_, operand)| direction.is_none_or(|wanted| operand.direction == wanted));
    find(
        direction.map_or("operand", Direction::name),
        name,
        operands.map(|(index, operand)| (index, operand.name.as_str())),
    )
}

fn find<'a>(
    kind: &'static str,
    name: &str,
    known: impl Iterator<Item = (usize, &'a str)> + Clone,
) -> Result<usize, Error> {
    known.clone().find(|(_, known)| *known == name).map(|(index, _)| index).ok_or_else(|| {
        let known = Vec::from_iter(known.map(|(_, name)| format!("`{name}`")));
        Error::UnknownName {
            kind,
            name: name.into(),
            known: if known.is_empty() { "none".into() } else { known.join(", ") },
        }
    })
}
