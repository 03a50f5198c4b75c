//! Why a card cannot be opened.

use crate::TransportError;

#[derive(Debug)]
pub(super) enum OpenError {
    Busy,
    Other(TransportError),
}

impl<E: Into<TransportError>> From<E> for OpenError {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}
