//! Checks that the server fires each shot with an aim that its player really had.

use std::collections::VecDeque;

use wakeline::input::Aim;

use crate::TICK_RATE;

/// An input reaches the server well within this, on any workload's link.
const REMEMBERED_TICKS: u64 = TICK_RATE as u64;

/// How the shots reached the server.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Shots {
    /// The ticks in which the server had a player's fire button down or pressed.
    pub shots: u64,
    /// Those in which it had, to all 16 bits, an aim that the player had lately fired with.
    pub exact_shots: u64,
}

pub(crate) struct ShotCheck {
    /// Each player's latest shots, with their ticks.
    aimed: Vec<VecDeque<(u64, Aim)>>,
    counts: Shots,
}

impl ShotCheck {
    pub(crate) fn new(players: usize) -> Self {
        Self { aimed: vec![VecDeque::new(); players], counts: Shots::default() }
    }

    pub(crate) fn note_aimed(&mut self, player: usize, tick: u64, aim: Aim) {
        let aimed = &mut self.aimed[player];
        aimed.retain(|(then, _)| then + REMEMBERED_TICKS >= tick);
        aimed.push_back((tick, aim));
    }

    pub(crate) fn check(&mut self, player: usize, revealed: Aim) {
        self.counts.shots += 1;
        if self.aimed[player].iter().any(|(_, aim)| *aim == revealed) {
            self.counts.exact_shots += 1;
        }
    }

    pub(crate) fn summary(&self) -> Option<Shots> {
        (self.counts.shots > 0).then_some(self.counts)
    }
}
