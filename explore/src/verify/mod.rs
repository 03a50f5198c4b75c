//! Random jobs whose results must not depend on alignment, timing, noise, tile size or the job before.
//!
//! Each job runs twice: plainly, which is straight after reset on dense tensors in the design's tile on a near memory,
//! and then as its [`Case`] says.

mod back_to_back;
mod case;
mod cause;
mod compare;
mod formulas;
mod generate;
mod inputs;
mod trial;

pub use case::{Case, Pins};
pub use compare::Tolerance;
pub use inputs::Verification;
use tilewright_design::Design;
use tilewright_model::Direction;
use tilewright_sim::{Build, Options, Profile, SimError};

use self::formulas::miscompiled;
use self::trial::{Problem, Trial};

/// Until a failure has been shrunk, a bus that is idle for this long is taken for a hang. The smallest job then gets
/// all the time that the options allow, so that a hang costs that time once.
const QUICK_HANG_CYCLES: u64 = 1 << 15;

/// A job that went wrong, made as small and as plain as it would go.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The job.
    pub case: Case,
    /// What went wrong, and the likely cause.
    pub problem: String,
}

impl Verification {
    /// Returns the first failure, if there is one. If `options` name a recording, it is that of the failure or of the
    /// last job.
    pub fn run(
        &self,
        design: &Design,
        options: &Options,
        mut on_job: impl FnMut(),
    ) -> Result<Option<Failure>, SimError> {
        let mut quick =
            Options { record: None, hang_cycles: options.hang_cycles.min(QUICK_HANG_CYCLES), ..options.clone() };
        let build = Build::new(design, &quick)?;
        let (mut last, mut failure) = (None, None);
        for seed in (0..self.jobs).map(|job| options.seed.wrapping_add(job.into())) {
            let case = *last.insert(self.draw(&design.card, seed)?);
            on_job();
            failure = self.smallest_failure(&build, &mut quick, options.hang_cycles, case)?;
            if failure.is_some() {
                break;
            }
        }
        if let Some(case) = failure.as_ref().map(|(case, _)| *case).or(last).filter(|_| options.record.is_some()) {
            let options = Options { record: options.record.clone(), on_warning: |_| (), checks_noise: false, ..quick };
            self.varied(&Build::new(design, &options)?, &options, &case, &self.data(&design.card, &case)?)?.ok();
        }
        let Some((case, problem)) = failure else { return Ok(None) };
        let problem = match problem {
            Problem::Miscompiled(found) => self.first_wrong_stage(design, &quick, &case)?.unwrap_or(found),
            problem => cause::explained(design, &case, &problem),
        };
        Ok(Some(Failure { case, problem }))
    }

    /// Builds the design again with each stage as an output, until one differs from the interpreter's.
    fn first_wrong_stage(&self, design: &Design, options: &Options, case: &Case) -> Result<Option<String>, SimError> {
        let stages = design.kernel.formulas().into_iter().flat_map(|kernel| kernel.inner_stages());
        for shown in stages.filter_map(|stage| design.clone().showing(stage).ok()) {
            let data = self.data(&shown.card, case)?;
            let Ok(found) = self.varied(&Build::new(&shown, options)?, options, case, &data)? else { continue };
            if let Some(stage) =
                miscompiled(&shown, case, &data, &found)?.pop().filter(|wrong| wrong.output + 1 == found.len())
            {
                return Ok(Some(format!("{}; this is the first stage that differs", stage.words)));
            }
        }
        Ok(None)
    }

    /// Gives `quick` a longer timeout if the kernel turns out to be slow.
    fn smallest_failure(
        &self,
        build: &Build,
        quick: &mut Options,
        hang_cycles: u64,
        case: Case,
    ) -> Result<Option<(Case, Problem)>, SimError> {
        while let Some(problem) = self.check(build, quick, &case)? {
            let (smallest, problem) = self.shrink(build, quick, case, problem)?;
            let full_timeout = Options { hang_cycles, checks_noise: false, ..quick.clone() };
            if !matches!(problem, Problem::Hang(_))
                || quick.hang_cycles == hang_cycles
                || matches!(self.check(build, &full_timeout, &smallest)?, Some(Problem::Hang(_)))
            {
                return Ok(Some((smallest, problem)));
            }
            quick.hang_cycles = hang_cycles.min(quick.hang_cycles.saturating_mul(8));
        }
        Ok(None)
    }

    fn shrink(
        &self,
        build: &Build,
        options: &Options,
        mut case: Case,
        mut problem: Problem,
    ) -> Result<(Case, Problem), SimError> {
        // Each try at an endless loop would take seconds.
        'smaller: while !matches!(problem, Problem::EndlessLoop(_)) {
            for simpler in self.simpler_cases(&build.design().card, &case) {
                if let Some(found) = self.check(build, options, &simpler)? {
                    (case, problem) = (simpler, found);
                    continue 'smaller;
                }
            }
            break;
        }
        Ok((case, problem))
    }

    /// What is wrong with the job of `case`, if anything.
    fn check(&self, build: &Build, options: &Options, case: &Case) -> Result<Option<Problem>, SimError> {
        let (card, data) = (&build.design().card, self.data(&build.design().card, case)?);
        let plain = Case {
            seed: !case.seed,
            tile: card.tile(),
            memory: Profile::Near,
            is_aligned: true,
            is_first: true,
            ..*case
        };
        let (varied, plain) = match self.varied(build, options, case, &data)? {
            Ok(varied) => (varied, Trial::new(build, options, &plain)?.run(&[(&plain, &data)])?),
            Err(problem) => return Ok(Some(problem)),
        };
        let plain = match plain {
            Ok(plain) => plain,
            Err((_, problem)) => return Ok(Some(problem)),
        };
        if let Some(wrong) = miscompiled(build.design(), case, &data, &varied)?.into_iter().next() {
            return Ok(Some(Problem::Miscompiled(wrong.words)));
        }
        let difference = card.operands_going(Direction::Output).zip(varied.iter().zip(&plain)).find_map(
            |((index, output), (varied, plain))| {
                let differs = |result, reference, source| {
                    let (place, found, wanted) = self.tolerance.first_difference(result, reference)?;
                    Some(format!("{}{place:?} is {found}, but {wanted} {source}", output.name))
                };
                match self.given(index) {
                    Some(expected) => (differs(plain, expected, "was expected").map(Problem::Unexpected))
                        .or_else(|| differs(varied, expected, "was expected").map(Problem::Difference)),
                    None => differs(
                        varied,
                        plain,
                        "came of the same job after a reset, with the design's tile, aligned tensors and other noise",
                    )
                    .map(Problem::Difference),
                }
            },
        );
        Ok(difference)
    }
}
