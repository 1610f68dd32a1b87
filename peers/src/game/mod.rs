//! The game as every peer's server runs it. The simulation never leaves the server: peers only carry commands to it,
//! and poses from it.

mod command;
mod played;
mod pose;
mod views;

use std::collections::VecDeque;

pub use command::{Command, FINE_BITS, FIRE};
pub use played::{Kind, Played};
pub use pose::{ACTION_BITS, PITCH_BITS, Pose, STEPS_PER_METRE};
pub use views::{Place, Views};
use wakeline::{
    Point, Random,
    grid::{Grid, Space},
};
use wakeline_bench::{CELL_SIZE, Scenario, TICK_RATE};

/// Every peer sends 20 frames a second, as Wakeline does.
pub const TICKS_PER_FRAME: u64 = 3;
const COLLISION_CELL_SIZE: f32 = CELL_SIZE / 2.0;

pub struct Game<P: Played> {
    /// One for each player.
    pub pawns: Vec<P>,
    /// Who sees whom, as of the last frame.
    pub views: Views,
    controls: Vec<P::Controls>,
    /// Commands that have arrived, and wait for a tick each. A player with none keeps the last.
    queues: Vec<VecDeque<Command>>,
    space: Space,
    collisions: Grid<usize>,
}

impl<P: Played> Game<P> {
    pub fn new(scenario: &Scenario) -> Self {
        let (players, cells, space) = (scenario.players, scenario.cells(), scenario.space());
        let mut random = Random::new(scenario.seed).keyed(u64::MAX);
        let pawns: Vec<_> = (0..players).map(|_| P::anywhere(cells, &mut random)).collect();
        Self {
            views: Views::new(space, cells, pawns.iter().map(P::at)),
            pawns,
            controls: vec![P::Controls::default(); players],
            queues: vec![VecDeque::new(); players],
            space,
            collisions: Grid::new(Space::new(COLLISION_CELL_SIZE).wrapping(2 * cells, 2 * cells)),
        }
    }

    pub fn places(&self) -> impl Iterator<Item = Point> {
        self.pawns.iter().map(P::at)
    }

    pub fn queue(&mut self, player: usize, command: Command) {
        self.queues[player].push_back(command);
    }

    pub fn run_tick(&mut self, tick: u64) {
        for (player, pawn) in self.pawns.iter_mut().enumerate() {
            if let Some(command) = self.queues[player].pop_front() {
                P::obey(&mut self.controls[player], command);
            }
            pawn.step(&self.controls[player], 1.0 / TICK_RATE as f32);
            pawn.quantize();
            let at = pawn.position_mut().expect("every pawn has a position");
            *at = self.space.wrap(*at);
        }
        if let Some(distance) = P::BOUNCE_DISTANCE {
            self.bounce(distance);
        }
        if tick.is_multiple_of(TICKS_PER_FRAME) {
            self.views.follow(self.pawns.iter().map(P::at));
        }
    }

    fn bounce(&mut self, distance: f32) {
        self.collisions.clear();
        for player in 0..self.pawns.len() {
            let (earlier, rest) = self.pawns.split_at_mut(player);
            let at = rest[0].at();
            for other in self.collisions.within(at, distance) {
                let offset = self.space.offset(other.at, at);
                P::bounce([&mut earlier[*other.value], &mut rest[0]], offset);
            }
            self.collisions.insert(at, player);
        }
    }
}
