//! Tells a developer of a mistake that a working game may contain, and that would otherwise do harm in silence.

use std::{collections::VecDeque, fmt};

/// Something in a game that is probably a mistake, with what to do about it. It displays as a sentence for the
/// developer. Each server and client gives each warning once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning(String);

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What a warning is about, with the name of the type or call where there is one. There are only so many, so the
/// warnings need no other limit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trap {
    NoPosition,
    NearInInstances,
    CalledTwice(&'static str),
    TooLarge(&'static str),
    ElementTooLarge(&'static str),
    TooManyEffects,
    HiddenEffect(&'static str),
    EffectsOverBudget,
    CommandSent(&'static str),
    ProvisionalSent(&'static str),
    NeverTaken(&'static str),
    NotSaved(&'static str),
}

#[derive(Clone, Default)]
pub(crate) struct Warnings {
    given: Vec<Trap>,
    waiting: VecDeque<Warning>,
}

impl Warnings {
    pub(crate) fn warn(&mut self, trap: Trap, text: impl FnOnce() -> String) {
        if !self.given.contains(&trap) {
            self.given.push(trap);
            self.waiting.push_back(Warning(text()));
        }
    }

    pub(crate) fn take(&mut self) -> Option<Warning> {
        self.waiting.pop_front()
    }
}
