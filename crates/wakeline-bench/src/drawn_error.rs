//! Measures how far from the truth clients draw the actors near them, in the same way for every library.
//!
//! Libraries draw others at different times: one that predicts draws them ahead of the server, and one that
//! interpolates draws them behind it. So there are two errors. The first is against the server at the same instant of
//! the wall clock, and includes that difference in time. The second is against the tick that the client meant to draw.

use std::collections::VecDeque;

use wakeline::{Point, grid::Space};

use crate::TICK_RATE;

/// Only actors this close to the viewer's own count, in metres.
const NEAR: f32 = 25.0;
/// How far back a client can draw, and still have its tick compared.
const REMEMBERED_TICKS: usize = TICK_RATE as usize;

/// How well clients drew the actors within 25 m of their own. A mean is `None` if nothing went into it.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Drawn {
    /// The mean distance from where an actor is drawn to where the server has it at the same instant of the wall clock.
    #[serde(rename = "drawn_error_m")]
    pub error_m: Option<f64>,
    /// The mean distance from where an actor is drawn to its path on the server in the tick that is drawn.
    #[serde(rename = "drawn_tick_error_m")]
    pub tick_error_m: Option<f64>,
    /// How far the tick that is drawn is ahead of the server's, on average. It is negative if it is behind.
    #[serde(rename = "drawn_ahead_ms")]
    pub ahead_ms: Option<f64>,
    /// How many times an actor was drawn.
    #[serde(rename = "drawn_samples")]
    pub samples: u64,
    /// How many times an actor was near, and was not drawn.
    #[serde(rename = "drawn_missing")]
    pub missing: u64,
}

#[derive(Default)]
struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.count += 1;
    }

    fn get(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

struct Sample {
    actor: usize,
    tick: u64,
    at: Point,
}

/// Adds up a run's drawn frames. Actors are numbered in the order in which the server's places are given.
pub struct DrawnError {
    space: Space,
    tick: u64,
    /// Every actor's place after each of the last ticks, newest first.
    history: VecDeque<Vec<Point>>,
    /// Samples that were drawn at a tick that the server has yet to run.
    early: Vec<Sample>,
    error: Mean,
    tick_error: Mean,
    ahead_ms: Mean,
    missing: u64,
}

impl DrawnError {
    /// For a world with this grid.
    pub fn new(space: Space) -> Self {
        Self {
            space,
            tick: 0,
            history: VecDeque::new(),
            early: Vec::new(),
            error: Mean::default(),
            tick_error: Mean::default(),
            ahead_ms: Mean::default(),
            missing: 0,
        }
    }

    /// Notes where the server has every actor after a tick. No tick may be left out.
    pub fn record_server(&mut self, tick: u64, places: impl Iterator<Item = Point>) {
        assert!(self.history.is_empty() || tick == self.tick + 1, "tick {tick} is out of turn");
        self.tick = tick;
        self.history.truncate(REMEMBERED_TICKS);
        self.history.push_front(places.collect());
        for sample in std::mem::take(&mut self.early) {
            self.compare_with_its_tick(sample);
        }
    }

    /// Notes a frame that was drawn halfway between the server's last two ticks. It shows a moment in the course of
    /// `tick`, and `drawn` gives an actor's place in it.
    pub fn record_frame(
        &mut self,
        viewer: usize,
        tick: u64,
        drawn: impl Fn(usize) -> Option<Point>,
    ) {
        if self.history.len() < 2 {
            return;
        }
        let eye = self.halfway(viewer);
        for actor in (0..self.history[0].len()).filter(|&actor| actor != viewer) {
            let truth = self.halfway(actor);
            if length(self.space.offset(eye, truth)) > NEAR {
                continue;
            }
            let Some(at) = drawn(actor) else {
                self.missing += 1;
                continue;
            };
            self.error.add(length(self.space.offset(truth, at)).into());
            self.ahead_ms.add((tick as f64 - self.tick as f64) * 1000.0 / f64::from(TICK_RATE));
            self.compare_with_its_tick(Sample { actor, tick, at });
        }
    }

    /// The means so far.
    pub fn summary(&self) -> Drawn {
        Drawn {
            error_m: self.error.get(),
            tick_error_m: self.tick_error.get(),
            ahead_ms: self.ahead_ms.get(),
            samples: self.error.count,
            missing: self.missing,
        }
    }

    fn halfway(&self, actor: usize) -> Point {
        let (from, to) = (self.history[1][actor], self.history[0][actor]);
        from + self.space.offset(from, to).map(|axis| axis / 2.0)
    }

    /// A client says which tick it draws, but not how far into it, so this takes the nearest point of that tick's path.
    fn compare_with_its_tick(&mut self, sample: Sample) {
        let Some(age) = self.tick.checked_sub(sample.tick) else {
            self.early.push(sample);
            return;
        };
        let Some(before) = self.history.get(age as usize + 1) else { return };
        let (from, to) = (before[sample.actor], self.history[age as usize][sample.actor]);
        let (path, drawn) = (self.space.offset(from, to), self.space.offset(from, sample.at));
        let share = (dot(drawn, path) / dot(path, path).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        self.tick_error.add(length([0, 1].map(|axis| drawn[axis] - path[axis] * share)).into());
    }
}

fn dot(a: [f32; 2], b: [f32; 2]) -> f32 {
    a[0] * b[0] + a[1] * b[1]
}

fn length(vector: [f32; 2]) -> f32 {
    dot(vector, vector).sqrt()
}
