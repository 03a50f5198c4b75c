//! Which of the scratchpad's buffers each operand uses.

use alloc::vec::Vec;

use crate::{Card, Rotation, STRIP_ROWS, Scheme};

/// The buffers of one operand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// Its turn of the scheme.
    pub rotation: Rotation,
    /// Its buffers' places in the scratchpad, in the order of the rotation.
    pub buffers: Vec<usize>,
    /// The operand whose consumer frees these buffers: itself, except in simplex.
    pub freed_by: usize,
}

impl Card {
    /// One for each operand. In simplex one input and one output share three buffers, and other operands are doubled.
    /// The rows of a strip take turns in one buffer, whatever the scheme, and a table has no use for a second.
    pub fn routes(&self) -> Vec<Route> {
        if self.sweeps_strips {
            let rotation = Rotation { buffers: &[0], free_at_start: STRIP_ROWS };
            let route = |operand| Route { rotation, buffers: [operand].into(), freed_by: operand };
            return (0..self.operands.len()).map(route).collect();
        }
        let pair = self.simplex_pair().filter(|_| self.scheme == Scheme::Simplex);
        let mut used =
            pair.map_or(0, |(input, _)| Scheme::Simplex.rotation(self.operands[input].direction).buffers.len());
        let route = |(operand, direction): (usize, _)| {
            let partner = pair.and_then(|(input, output)| {
                [(input, output), (output, input)].into_iter().find(|&(own, _)| own == operand)
            });
            if let Some((_, partner)) = partner {
                let rotation = Scheme::Simplex.rotation(direction);
                return Route { rotation, buffers: rotation.buffers.to_vec(), freed_by: partner };
            }
            let rotation = match self.operands[operand].is_table() {
                true => Rotation { buffers: &[0], free_at_start: 1 },
                false => if pair.is_some() { Scheme::Double } else { self.scheme }.rotation(direction),
            };
            let lowest = rotation.buffers.iter().min().copied().unwrap_or(0);
            let buffers = rotation.buffers.iter().map(|buffer| used + buffer - lowest).collect();
            used += rotation.buffers.len();
            Route { rotation, buffers, freed_by: operand }
        };
        self.operands.iter().map(|operand| operand.direction).enumerate().map(route).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::card::tests::stencil_card;

    #[test]
    fn doubled_operands_have_buffers_of_their_own() {
        assert!(stencil_card().routes().into_iter().map(|route| route.buffers).eq([[0, 1], [3, 2]]));
    }
}
