//! What people do with their hands in each tick: from recordings, or from generators that stand in for them.

mod chance;
mod mouse;
mod thumb;
mod traces;

use std::{iter, sync::Arc};

pub use traces::{TraceError, Traces};
use wakeline::{Random, Stick, input::Aim};

use crate::Actions;

/// Keeps the generators' random numbers apart from the others that the seed starts.
const GENERATORS_KEY: u64 = u64::MAX - 2;
/// Its multiples spread evenly over a recording, however many players share that.
const GOLDEN_SHARE: f64 = 0.618_033_988_749_895;

/// One tick of someone at a keyboard and a mouse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hands {
    /// Right and forward.
    pub keys: Stick,
    /// Where they look.
    pub aim: Aim,
    /// The buttons that they hold.
    pub actions: Actions,
}

/// One tick of someone with a gamepad, before any filter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pad {
    /// From −1, which is left, to 1.
    pub steer: f32,
    /// From −1, which is reverse, to 1.
    pub throttle: f32,
}

/// One person's play, without end.
pub struct Source<T>(Box<dyn Iterator<Item = T> + Send + Sync>);

pub(crate) type Pads = Source<Pad>;

impl<T> Source<T> {
    /// What they do in the next tick.
    pub fn next_tick(&mut self) -> T {
        self.0.next().expect("recordings repeat, and generators never end")
    }
}

/// One player of a run.
#[derive(Clone, Copy, Debug)]
pub struct Person<'a> {
    /// Their number, from zero.
    pub player: usize,
    /// The run's seed.
    pub seed: u64,
    /// The run's recordings. Play of a kind that they lack is generated.
    pub traces: Option<&'a Traces>,
}

impl Person<'_> {
    /// Their play of a shooter.
    pub fn hands(self) -> Source<Hands> {
        let Some(Traces::Aim(files)) = self.traces else {
            let mut generator = mouse::Generator::new(self.random());
            return Source(Box::new(iter::repeat_with(move || generator.next_tick())));
        };
        let (rows, start) = self.part(files);
        // Each lap starts facing the way that the last one ended.
        let turn_per_lap = f64::from(rows[rows.len() - 1].aim.yaw() - rows[0].aim.yaw());
        Source(Box::new((start..).map(move |tick| {
            let (lap, row) = (tick / rows.len(), rows[tick % rows.len()]);
            let turn = (lap as f64 * turn_per_lap % std::f64::consts::TAU) as f32;
            Hands { aim: Aim::new(row.aim.yaw() + turn, row.aim.pitch()), ..row }
        })))
    }

    /// Their play of a racing game.
    pub fn pads(self) -> Source<Pad> {
        let Some(Traces::Stick(files)) = self.traces else {
            let mut generator = thumb::Generator::new(self.random());
            return Source(Box::new(iter::repeat_with(move || generator.next_tick())));
        };
        let (rows, start) = self.part(files);
        Source(Box::new((start..).map(move |tick| rows[tick % rows.len()])))
    }

    /// Their recording, and the row that they start at.
    fn part<T>(self, files: &[Arc<[T]>]) -> (Arc<[T]>, usize) {
        let (round, rows) = (self.player / files.len(), &files[self.player % files.len()]);
        (rows.clone(), ((round as f64 * GOLDEN_SHARE).fract() * rows.len() as f64) as usize)
    }

    fn random(self) -> Random {
        Random::new(self.seed).keyed(GENERATORS_KEY).keyed(self.player as u64)
    }
}
