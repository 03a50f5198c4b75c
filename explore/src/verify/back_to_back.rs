//! The varied run of a job, which follows another so that what a kernel keeps from job to job shows.

use fastrand::Rng;
use tilewright_model::Card;
use tilewright_sim::{Array, Build, Options, SimError};

use super::inputs::Data;
use super::trial::{Problem, Trial};
use super::{Case, Verification};

impl Verification {
    /// Runs the job as `case` says.
    pub(super) fn varied(
        &self,
        build: &Build,
        options: &Options,
        case: &Case,
        data: &Data,
    ) -> Result<Result<Vec<Array>, Problem>, SimError> {
        let run = |jobs: &[(&Case, &Data)]| Trial::new(build, options, case)?.run(jobs);
        if case.is_first {
            return Ok(run(&[(case, data)])?.map_err(|(_, problem)| problem));
        }
        // The kernel may rightly refuse random data or parameters that the user has not asked for. The job then follows
        // itself.
        let after_other = self
            .other_job(&build.design().card, case)
            .map(|(other, its_data)| run(&[(&other, &its_data), (case, data)]));
        let outcome = match after_other.transpose()? {
            None | Some(Err((0, _))) => run(&[(case, data), (case, data)])?,
            Some(outcome) => outcome,
        };
        Ok(outcome.map_err(|(_, problem)| problem))
    }

    /// The job before that of `case`. It has another size, other data, and other values for all parameters that are not
    /// given.
    fn other_job(&self, card: &Card, case: &Case) -> Option<(Case, Data)> {
        let mut rng = Rng::with_seed(!case.seed);
        let own = self.param_values(card, &mut Rng::with_seed(case.seed));
        let params = card.params.iter().zip(own).enumerate().map(|(index, (param, own))| {
            // A neighbour is more likely to be a value that the kernel was written for.
            let neighbour = param.element.encode(own).filter(|_| rng.bool()).map(|bits| bits ^ 1);
            let bits = neighbour.unwrap_or_else(|| tilewright_sim::random_bits(param.element, &mut rng));
            self.params.get(index).copied().flatten().or(Some(param.element.decode(bits)))
        });
        let other = Self { params: params.collect(), ..Self::default() };
        let case = other.draw(card, rng.u64(..)).ok()?;
        Some((case, other.data(card, &case).ok()?))
    }
}
