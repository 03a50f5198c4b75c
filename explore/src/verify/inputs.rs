//! What the user gives a verification, and the arrays and parameters that this leaves each case with.

use fastrand::Rng;
use tilewright_host::{Error, Number};
use tilewright_model::{Card, Direction};
use tilewright_sim::{Array, Header, SimError};

use super::{Case, Pins, Tolerance};

/// What to verify.
#[derive(Clone, Debug, Default)]
pub struct Verification {
    /// The number of jobs. Their seeds count up from that of the options.
    pub jobs: u32,
    /// What is not left to chance.
    pub pins: Pins,
    /// For each operand, an input's contents in place of random ones, or the result that an output must have.
    pub arrays: Vec<Option<Array>>,
    /// For each parameter, a value in place of its default or of a random one.
    pub params: Vec<Option<Number>>,
    /// How far two results may differ.
    pub tolerance: Tolerance,
}

/// The arrays and parameters of one job.
pub(super) struct Data {
    /// Outputs have no bytes.
    pub arrays: Vec<Array>,
    pub params: Vec<Number>,
}

impl Verification {
    pub(super) fn given(&self, operand: usize) -> Option<&Array> {
        self.arrays.get(operand)?.as_ref()
    }

    pub(super) fn data(&self, card: &Card, case: &Case) -> Result<Data, SimError> {
        let headers = self.headers(card, case)?;
        // An input is here and on the device. An output is there, and in the results of both runs.
        Header::ensure_memory(&headers, 3)?;
        let mut rng = Rng::with_seed(case.seed);
        let params = self.param_values(card, &mut rng);
        let array = |(index, header): (usize, Header)| match (card.operands[index].direction, self.given(index)) {
            (Direction::Output, _) => Ok(header.blank()),
            (_, Some(given)) => Ok(given.clone()),
            (_, None) => header.random(&mut rng),
        };
        Ok(Data { arrays: headers.into_iter().enumerate().map(array).collect::<Result<_, _>>()?, params })
    }

    pub(super) fn param_values(&self, card: &Card, rng: &mut Rng) -> Vec<Number> {
        let values = card.params.iter().enumerate().map(|(index, param)| {
            let bits = param.default.unwrap_or_else(|| tilewright_sim::random_bits(param.element, rng));
            self.params.get(index).copied().flatten().unwrap_or(param.element.decode(bits))
        });
        values.collect()
    }

    pub(super) fn headers(&self, card: &Card, case: &Case) -> Result<Vec<Header>, Error> {
        let like = self.given(0).map(|array| (&card.operands[0], &array.header));
        let headers = card.operands.iter().enumerate().map(|(index, operand)| {
            let mut shape = operand.tensor_shape(case.extent);
            // An input with a scale need not fill its last step. With formulas, the extent says how much of it does.
            let is_open = operand.direction == Direction::Input && !card.has_formulas();
            for (own, followed) in operand.axes.iter().enumerate().filter(|_| is_open) {
                shape[own] = shape[own].saturating_sub((case.seed % u64::from(followed.scale)) as u32);
            }
            self.given(index)
                .map_or_else(|| Header::of_operand(card, operand, shape, like), |given| Ok(given.header.clone()))
        });
        headers.collect()
    }
}
