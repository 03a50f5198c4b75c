//! Messages that show the line at fault.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Why formulas cannot be used. Its text has the problem, and then the line with the place marked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct FormulaError(String);

/// A problem, which gets the place of the innermost term that was being read.
pub(crate) struct Mistake {
    problem: String,
    place: Option<Range<usize>>,
}

pub(crate) fn refuse<T>(problem: impl Into<String>) -> Result<T, Mistake> {
    Err(Mistake::new(problem))
}

impl Mistake {
    pub fn new(problem: impl Into<String>) -> Self {
        Self { problem: problem.into(), place: None }
    }

    pub fn at(self, place: impl Into<Range<usize>>) -> Self {
        Self { place: self.place.or(Some(place.into())), ..self }
    }

    pub fn shown_in(self, text: &str) -> FormulaError {
        let Some(place) = self.place else { return FormulaError(self.problem) };
        let [start, end] = [place.start, place.end].map(|at| text.floor_char_boundary(at));
        let snippet = Snippet::source(text).annotation(AnnotationKind::Primary.span(start..end));
        let report = Level::ERROR.no_name().primary_title(&self.problem).element(snippet);
        FormulaError(Renderer::plain().render(&[report]))
    }
}
