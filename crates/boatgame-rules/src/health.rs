//! Being hurt, going down, and coming back.

use wakeline::{ActorId, Referee, Step, Wire, World};

use crate::{Boat, Controls, Dock, Terrain, Walker, cargo, crew};

/// How long a boat takes to sink, and a walker lies.
const DOWN_TICKS: u8 = 180;

/// What a boat or a walker can still take.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Health {
    /// At zero it is down.
    #[wire(range = 0..=100)]
    pub points: u8,
    down_ticks: u8,
}

impl Health {
    /// As new.
    pub const FULL: Self = Self { points: 100, down_ticks: 0 };

    pub(crate) fn with(points: u8) -> Self {
        Self { points, ..Self::FULL }
    }

    /// Whether it has any points left.
    pub fn is_alive(&self) -> bool {
        self.points > 0
    }

    /// How far it has gone down, from 0 to 1.
    pub fn sunk(&self) -> f32 {
        f32::from(self.down_ticks) / f32::from(DOWN_TICKS)
    }
}

/// Whether a boat is in the safe water around a dock, or a walker on or beside the dock.
/// Nobody there is hurt, or can hurt another.
pub fn is_safe(world: &World, seed: u64, actor: ActorId) -> bool {
    let boat = world.get::<Boat>(actor).map(|boat| (boat.at, Dock::SAFE_WATER));
    let place = boat.or_else(|| Some((world.get::<Walker>(actor)?.at.point, Dock::SAFE_SHORE)));
    place.is_some_and(|(at, distance)| {
        let terrain = Terrain::new(seed);
        let mut near = terrain.islands_near(at, 220.0);
        near.any(|island| {
            island.dock().along(Dock::LENGTH / 2.0).distance(island.local(at)) < distance
        })
    })
}

pub(crate) fn hurt(world: &mut Referee<Controls>, actor: ActorId, damage: u8) {
    if !is_safe(world, world.seed(), actor)
        && let Some(health) = world.get_mut::<Health>(actor)
    {
        health.points = health.points.saturating_sub(damage);
        world.wake(actor);
    }
}

pub(crate) fn recover(health: &mut Health, step: &Step<Controls>) {
    health.down_ticks =
        if health.is_alive() { 0 } else { health.down_ticks.saturating_add(1).min(DOWN_TICKS) };
    if health.down_ticks == 1 {
        step.defer(cargo::spill);
    } else if health.down_ticks == DOWN_TICKS {
        step.defer(crew::respawn);
    }
}
