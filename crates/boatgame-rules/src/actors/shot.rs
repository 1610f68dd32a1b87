//! The flight of stones and cannonballs. It is a step, so a shot costs no bytes once it is fired.

use glam::Vec3;
use wakeline::{NetId, Step, Wire};

use crate::{
    actors::controls::Controls,
    land::{chart::Chart, spot::Spot},
};

/// Shots fall more gently than people do, which gives them their range.
const GRAVITY: f32 = 9.8;

/// What is shot.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ammo {
    /// From a sling.
    Stone,
    /// From a cannon.
    Ball,
}

impl Ammo {
    /// Metres a second, as it leaves.
    pub fn speed(self) -> f32 {
        match self {
            Self::Stone => 42.0,
            Self::Ball => 48.0,
        }
    }

    /// In metres.
    pub fn radius(self) -> f32 {
        match self {
            Self::Stone => 0.08,
            Self::Ball => 0.25,
        }
    }
}

/// A shot in flight.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Shot {
    /// Where it is.
    #[wire(position)]
    pub at: Spot,
    /// Metres a second.
    #[wire(range = -100.0..=100.0, step = 1.0 / 64.0)]
    pub velocity: Vec3,
    /// What it is.
    pub ammo: Ammo,
    /// Whom it cannot hit: its shooter, or the boat whose gun that fired.
    pub shooter: NetId,
    /// How many ticks in the past its shooter saw the walkers, which is where it looks for them.
    #[wire(range = 0.0..=31.0, step = 1.0 / 64.0, smooth = false)]
    pub lag: f32,
    /// It was fired from a safe place, so it hurts nobody.
    pub is_blunt: bool,
    /// How long it has flown.
    #[wire(bits = 9)]
    pub age_ticks: u16,
    /// It has met land or sea.
    pub has_landed: bool,
}

impl Shot {
    /// How much of a way it flies before it meets land or sea, if it does.
    pub(crate) fn landing(&self, chart: &Chart, way: Vec3) -> Option<f32> {
        let sea = (way.z < 0.0 && self.at.z + way.z < 0.0).then(|| (self.at.z / -way.z).max(0.0));
        chart.field(self.at.point).cast_shot(self.at, way).into_iter().chain(sea).reduce(f32::min)
    }
}

pub(crate) fn fly(shot: &mut Shot, step: &Step<Controls>) {
    let way = shot.velocity * step.dt();
    let landing = shot.landing(&super::chart_of(step), way);
    shot.at += way * landing.unwrap_or(1.0);
    shot.velocity.z -= GRAVITY * step.dt();
    shot.has_landed = landing.is_some();
    shot.age_ticks += 1;
}
