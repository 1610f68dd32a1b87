//! Each kind of actor's replicated state, and the step that advances one actor by one tick.
//!
//! The server and every client run the same steps, so all of this must be deterministic. What only the server may
//! do, a step asks for with an event.

pub(crate) mod boarding;
pub(crate) mod boat;
pub(crate) mod cannon;
pub(crate) mod captain;
pub(crate) mod cargo;
pub(crate) mod controls;
pub(crate) mod events;
pub(crate) mod firing;
pub(crate) mod hand;
pub(crate) mod health;
pub(crate) mod logbook;
pub(crate) mod prop;
pub(crate) mod puff;
pub(crate) mod racer;
pub(crate) mod racing;
pub(crate) mod rig;
pub(crate) mod shot;
pub(crate) mod tag;
pub(crate) mod walker;

use wakeline::Step;

use crate::land::{chart::Chart, terrain::Terrain};

/// Ticks a second.
pub const TICK_RATE: u64 = 60;
/// Metres a second, each second.
const GRAVITY: f32 = 16.0;

fn terrain_of<I: wakeline::Input>(step: &Step<I>) -> Terrain {
    Terrain::new(step.seed(), *step.global())
}

fn chart_of<'a, I: wakeline::Input>(step: &Step<'a, I>) -> Chart<'a> {
    Chart::new(terrain_of(step), step.ground())
}
