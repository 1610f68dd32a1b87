//! Names the place where a client's copy went wrong, so that a developer can find the step that is not deterministic.

use std::fmt;

use crate::{grid::Cell, ids::NetId};

/// Where a client's copy of an actor differed from the server's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The actor. The globals and the ground count as the one with id 1.
    pub actor: NetId,
    /// The name of the element's type.
    pub element: String,
    /// The first field that differed. It is empty for an element that has no fields.
    pub field: &'static str,
}

impl Mismatch {
    pub(crate) fn of_ground(Cell { x, y }: Cell) -> Self {
        Self {
            actor: NetId::GLOBALS,
            element: format!("the ground at chunk ({x}, {y})"),
            field: "",
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.field.is_empty() { "" } else { "." };
        write!(f, "actor {:?}, {}{dot}{}", self.actor, self.element, self.field)
    }
}
