//! Keeps a part of an input between its player and the server, although the rest is relayed to everyone nearby.

use super::Input;
use crate::wire::Wire;

/// A part of an input that only the server hears, such as the card that a player points at.
///
/// It is never relayed, so a step cannot read it. [`Interact::reveal`](crate::Interact::reveal) and
/// [`Referee::reveal`](crate::Referee::reveal) can. To other clients it is the default.
///
/// ```compile_fail,E0616
/// # use wakeline::{Step, input::Private};
/// fn peek(card: &mut u8, step: &Step<Private<u8>>) {
///     *card = step.input().0.unwrap_or(0);
/// }
/// ```
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Private<T>(Option<T>);

impl<T: Input> Private<T> {
    /// Wraps a value.
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }

    pub(crate) fn revealed(&self) -> T {
        self.0.clone().unwrap_or_default()
    }
}

impl<T: Input> Input for Private<T> {
    const HAS_PRIVATE: bool = true;

    fn end_tick(&mut self) {
        self.0.end_tick();
    }

    fn absorb(&mut self, earlier: &Self) {
        self.0.absorb(&earlier.0);
    }

    fn release(&mut self) {
        if let Some(input) = &mut self.0 {
            input.release();
        }
    }

    fn redact(&mut self) {
        self.0 = None;
    }
}
