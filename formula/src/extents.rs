//! The size of each tensor on one axis, which follows from how it reads others and is read.

use indexmap::IndexSet;
use num_integer::Integer;
use tilewright_model::Sampling;

use crate::error::{Mistake, refuse};
use crate::limits;
use crate::program::Tensor;

/// How fast an index runs: `stride * x` or `x // divisor`. One of the two is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rate {
    pub stride: u32,
    pub divisor: u32,
}

impl Rate {
    pub const SAME: Self = Self { stride: 1, divisor: 1 };
}

/// A stage reads a tensor.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Link {
    pub reader: usize,
    pub tensor: usize,
    pub rate: Rate,
}

/// What is known so far of one axis.
#[derive(Clone, Default)]
pub(crate) struct Extents {
    links: IndexSet<Link>,
    /// For each tensor: the lowest of all that links join it with, and its period among those.
    periods: Vec<(usize, u32)>,
}

impl Extents {
    pub fn add_tensor(&mut self) {
        self.periods.push((self.periods.len(), 1));
    }

    /// `name` is that of the tensor that is read.
    pub fn link(&mut self, link: Link, name: &str) -> Result<(), Mistake> {
        if self.links.insert(link) { self.relate(link, name) } else { Ok(()) }
    }

    fn relate(&mut self, Link { reader, tensor, rate }: Link, name: &str) -> Result<(), Mistake> {
        let ((own_group, own), (other_group, other)) = (self.periods[reader], self.periods[tensor]);
        let (found, wanted) = (own * rate.divisor, other * rate.stride);
        if own_group == other_group && found != wanted {
            let right = match (own % other, other % own) {
                _ if own == other => "no stride and no //".into(),
                (0, _) => format!("a stride of {}", own / other),
                (_, 0) => format!("// {}", other / own),
                _ => "a stage between them".into(),
            };
            return refuse(format!(
                "this gives the stage another size than its other reads do; by those, `{name}` takes {right}"
            ));
        }
        let (common, joined) = (found.gcd(&wanted), own_group.min(other_group));
        for (group, period) in self.periods.iter_mut().filter(|(group, _)| [own_group, other_group].contains(group)) {
            *period *= if *group == own_group { wanted } else { found } / common;
            *group = joined;
        }
        if self.phases(joined) > limits::PHASES {
            return refuse(format!(
                "with this, the tensors repeat after {} elements of the finest, and the limit is {}",
                self.phases(joined),
                limits::PHASES
            ));
        }
        Ok(())
    }

    fn phases(&self, group: usize) -> u32 {
        self.periods.iter().filter(|(own, _)| *own == group).fold(1, |phases, (_, period)| phases.lcm(period))
    }

    /// The sampling of each of `tensors`, of which the first so many are `inputs`. One that lacks the axis has a period of 1.
    pub fn solve(mut self, tensors: &[Tensor], axis: usize, inputs: usize) -> Result<Vec<Sampling>, Mistake> {
        let members = Vec::from_iter((0..tensors.len()).filter(|&tensor| tensors[tensor].axes.contains(&axis)));
        // What no read joins with the first input has its size.
        let first = members[0];
        while let Some(&reader) = members.iter().find(|&&tensor| self.periods[tensor].0 != first) {
            self.relate(Link { reader, tensor: first, rate: Rate::SAME }, &tensors[first].name)?;
        }
        let plain = |tensor: usize| Sampling::every(self.periods[tensor].1, self.phases(first));
        let mut sizes = Vec::from_iter((0..tensors.len()).map(|tensor| (tensor < inputs).then(|| plain(tensor))));
        loop {
            while self.spread(&mut sizes) {}
            let Some(open) = sizes.iter().position(Option::is_none) else { break };
            // Nothing else fixes it, so it is as large as what it upsamples allows.
            let upsampled = self.links.iter().filter(|link| link.reader == open);
            let bounds =
                upsampled.filter_map(|link| Some(each(sizes[link.tensor].as_ref()?, |size| size * link.rate.divisor)));
            let least = bounds.reduce(|a, b| Sampling(a.0.iter().zip(b.0).map(|(a, b)| b.min(*a)).collect()));
            sizes[open] = Some(least.unwrap_or_else(|| plain(open)));
        }

        let sizes = Vec::from_iter(sizes.into_iter().flatten());
        let disagrees = |&&Link { reader, tensor, rate }: &&Link| {
            each(&sizes[reader], |size| size.div_ceil(rate.divisor))
                != each(&sizes[tensor], |size| size.div_ceil(rate.stride))
        };
        match self.links.iter().find(disagrees) {
            Some(link) => refuse(format!(
                "`{}` reads `{}`, but on some pictures its other reads give it another size; upsample in the stage that needs it",
                tensors[link.reader].name, tensors[link.tensor].name
            )),
            None => Ok(sizes),
        }
    }

    /// Gives its size to each tensor that one link fixes. Returns whether there was any.
    fn spread(&self, sizes: &mut [Option<Sampling>]) -> bool {
        let mut has_spread = false;
        for &Link { reader, tensor, rate } in &self.links {
            let (open, known, factor) = match (&sizes[reader], &sizes[tensor]) {
                (None, Some(known)) if rate.divisor == 1 => (reader, known, rate.stride),
                (Some(known), None) if rate.stride == 1 => (tensor, known, rate.divisor),
                _ => continue,
            };
            (sizes[open], has_spread) = (Some(each(known, |size| size.div_ceil(factor))), true);
        }
        has_spread
    }
}

fn each(sampling: &Sampling, change: impl Fn(u32) -> u32) -> Sampling {
    Sampling(sampling.0.iter().copied().map(change).collect())
}
