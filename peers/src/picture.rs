//! Draws other pawns from the frames that a peer's client has received, in both of the usual ways.
//!
//! *Interpolation* draws them between two frames, so a little in the past. *Dead reckoning* carries them on from the
//! last two frames to the present, and fades out the jump that each new frame makes. Times are in the server's ticks.

use std::collections::{BTreeMap, VecDeque};

use wakeline::{Point, grid::Space};

const KEPT_FRAMES: usize = 8;
/// A pawn with no news stops after this many ticks.
const LONGEST_GUESS: f64 = 15.0;
/// The share of a jump that is left after each drawn frame.
const FADING: f32 = 0.75;

/// The places of all the pawns that a client knows of, by their players.
pub struct Frame {
    pub tick: u64,
    pub places: BTreeMap<usize, Point>,
}

pub struct Picture {
    space: Space,
    /// Oldest first.
    frames: VecDeque<Frame>,
    /// What is left of each pawn's jumps.
    errors: BTreeMap<usize, [f32; 2]>,
}

impl Picture {
    pub fn new(space: Space) -> Self {
        Self { space, frames: VecDeque::new(), errors: BTreeMap::new() }
    }

    pub fn in_view(&self) -> usize {
        self.frames.back().map_or(0, |frame| frame.places.len())
    }

    /// Moves on by one drawn frame, with all that the client now knows if that has changed.
    pub fn update(&mut self, now: f64, news: Option<Frame>) {
        if let Some(frame) = news {
            let drawn: Vec<_> = (frame.places.keys())
                .filter_map(|&pawn| Some((pawn, self.reckoned(pawn, now)?)))
                .collect();
            // A frame of several packets comes again with each of them.
            self.frames.retain(|known| known.tick < frame.tick);
            self.frames.push_back(frame);
            if self.frames.len() > KEPT_FRAMES {
                self.frames.pop_front();
            }
            self.errors = (drawn.into_iter())
                .filter_map(|(pawn, at)| Some((pawn, self.space.offset(self.at(pawn, now)?, at))))
                .collect();
        }
        for error in self.errors.values_mut() {
            *error = error.map(|axis| axis * FADING);
        }
    }

    /// Where a pawn is at a time, by the frames on each side of that, or else by the last two.
    pub fn at(&self, pawn: usize, time: f64) -> Option<Point> {
        let last = self.frames.len().checked_sub(1)?;
        let index = self.frames.partition_point(|frame| (frame.tick as f64) < time).min(last);
        let (earlier, later) = (&self.frames[index.saturating_sub(1)], &self.frames[index]);
        let to = *later.places.get(&pawn)?;
        let Some(&from) = earlier.places.get(&pawn).filter(|_| index > 0) else { return Some(to) };
        let ticks = (time - later.tick as f64).min(LONGEST_GUESS);
        let share = (ticks / (later.tick - earlier.tick) as f64) as f32;
        Some(to + self.space.offset(from, to).map(|axis| axis * share))
    }

    pub fn reckoned(&self, pawn: usize, now: f64) -> Option<Point> {
        Some(self.at(pawn, now)? + self.errors.get(&pawn).copied().unwrap_or_default())
    }
}
