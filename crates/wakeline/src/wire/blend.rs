//! Says how far the picture moves a value: between two ticks, or while a misprediction fades out of it.

use crate::grid::Space;

/// How far [`Wire::blend`](super::Wire::blend) moves a value.
#[derive(Clone, Copy, Debug)]
pub struct Blend {
    part: f32,
    /// How many seconds ago the error that this blend fades was found. A blend between ticks has none.
    age: Option<f32>,
    pub(crate) space: Option<Space>,
}

impl Blend {
    /// How long an error takes to fade, unless its field says otherwise.
    pub(crate) const FADE_SECONDS: f32 = 0.35;
    pub(crate) const LONGEST_FADE_SECONDS: f32 = 0.5;

    /// A blend by `part` of the way: 0 for none of it, 1 for all.
    pub fn new(part: f32) -> Self {
        Self { part, age: None, space: None }
    }

    /// The part of the way to go.
    pub fn part(&self) -> f32 {
        self.part
    }

    /// What is left of an error that was found `age` seconds ago, and usually fades in so many `seconds`.
    pub(crate) fn of_error(age: f32, seconds: f32, space: Option<Space>) -> Self {
        Self { part: 0.0, age: Some(age), space }.fading_in(seconds)
    }

    /// The same blend, for a field whose errors fade in so many seconds.
    #[doc(hidden)]
    pub fn fading_in(self, seconds: f32) -> Self {
        let Some(age) = self.age else { return self };
        // A cubic ends at exactly nothing, and at rest, however large the error was.
        let left = if age < seconds { 1.0 - age / seconds } else { 0.0 };
        Self { part: left * left * left, ..self }
    }

    /// Checks a field's `smooth` as it is compiled.
    #[doc(hidden)]
    pub const fn checked_seconds(seconds: f32) -> f32 {
        assert!(
            0.0 <= seconds && seconds <= Self::LONGEST_FADE_SECONDS,
            "`smooth` takes from 0 to 0.5 seconds, or `false`"
        );
        seconds
    }
}
