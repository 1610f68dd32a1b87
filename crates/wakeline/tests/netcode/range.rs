//! A second small game: people on a heap of sand, who shoot and dig.

use wakeline::{
    ActorId, Interact, Point, Rules, Step, Wire,
    grid::Cell,
    ground::{Ground, Site},
};

use crate::game::*;

/// A height for each metre of a chunk's width.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Sand(pub Vec<u8>);

/// Adds to every height of a chunk. With a seed it also roughens them, so that they do not compress.
#[derive(Wire, Clone)]
pub struct Pour {
    pub amount: u8,
    pub roughness: Option<u64>,
}

impl Ground for Sand {
    type Edit = Pour;

    fn apply(&mut self, pour: &Pour, site: &Site) -> bool {
        let mut random =
            pour.roughness.map(|seed| wakeline::Random::new(seed).keyed(site.cell.x as u64));
        self.0.resize(400, 0);
        for height in &mut self.0 {
            // Not commutative, so that the order of edits shows.
            let added = random.as_mut().map_or(pour.amount, |random| random.bits() as u8);
            *height = height.wrapping_mul(3).wrapping_add(added);
        }
        pour.amount > 0
    }
}

pub const POUR: Pour = Pour { amount: 1, roughness: None };

/// Adds up the sand that it passes over, so that any wrong read shows for good.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Probe {
    #[wire(position)]
    pub at: Point,
    pub speed: f32,
    pub looks_ahead: f32,
    pub sum: u32,
}

pub fn height(sand: Option<&Sand>) -> u32 {
    sand.map_or(0, |sand| sand.0[0].into())
}

fn probe(probe: &mut Probe, step: &Step<Controls>) {
    probe.at += [(probe.speed + 12.0 * step.input().stick.axes()[0]) * step.dt(), 0.0];
    let sand = step.ground::<Sand>().at(probe.at + [probe.looks_ahead, 0.0]);
    probe.sum = probe.sum.wrapping_add(height(sand));
}

/// Firing pours sand under a puck, unless a rock says that the place is protected.
fn pour(world: &mut Interact<Controls>) {
    for actor in world.awake_where(|_: &Puck| true) {
        let at = world.get::<Puck>(actor).unwrap().at;
        if world.input(actor).buttons.pressed() == Button::FIRE
            && world.near::<Rock>(at, 3.0).is_empty()
        {
            world.edit_ground_from::<Sand>(actor, at, 0.0, &POUR).unwrap();
        }
    }
}

pub fn sandy_rules() -> Rules<Controls> {
    with_sand(rules())
}

pub fn with_sand(rules: Rules<Controls>) -> Rules<Controls> {
    rules.ground::<Sand>(4.0, 2.0).component(probe).interact(pour)
}

pub fn chunk_of(at: Point) -> Cell {
    wakeline::grid::Space::new(4.0).cell_of(at)
}

#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Dart {
    #[wire(position)]
    pub at: Point,
    pub lag: u32,
    pub ticks_left: u8,
}

#[derive(Wire, Clone, Debug, PartialEq)]
pub enum Noise {
    Twang,
    Whistle,
    Thud,
}

/// Whether darts are judged by what their shooter saw, and how long they fly.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Range {
    pub rewinds: bool,
    pub flight_ticks: u8,
    pub hits: u32,
}

pub const DART_STRIDE: f32 = 1.0;

fn fly(dart: &mut Dart, step: &Step<Controls>) {
    dart.at += [0.0, DART_STRIDE];
    dart.ticks_left = dart.ticks_left.saturating_sub(1);
    if dart.ticks_left == 20 {
        step.effect(&Noise::Whistle);
    }
}

/// Firing shoots a dart along y, unless a rock is in the way.
fn shoot(world: &mut Interact<Controls>) {
    let Range { rewinds, flight_ticks, .. } = *world.global();
    for actor in world.awake_where(|_: &Puck| true) {
        let at = world.get::<Puck>(actor).unwrap().at + [0.0, 1.0];
        if world.input(actor).buttons.pressed() == Button::FIRE
            && world.near::<Rock>(at, 3.0).is_empty()
        {
            let lag = if rewinds { world.lag(actor) } else { 0 };
            world.effect(actor, &Noise::Twang);
            world.spawn_from(actor, Dart { at, lag, ticks_left: flight_ticks });
        }
    }
    for actor in world.awake_where(|_: &Dart| true) {
        let dart = world.get::<Dart>(actor).unwrap().clone();
        let near = world.near::<Puck>(dart.at, 8.0);
        let is_hit = |&puck: &ActorId| {
            world.rewound::<Puck>(puck, dart.lag).unwrap().at.distance(dart.at) < 0.6
        };
        let hits = near.iter().any(is_hit);
        if hits {
            world.defer(|world| world.global_mut::<Range>().hits += 1);
        }
        if hits || dart.ticks_left == 0 {
            world.effect(actor, &Noise::Thud);
            world.destroy(actor);
        }
    }
}

pub fn shooting_rules(rewinds: bool, flight_ticks: u8) -> Rules<Controls> {
    rules()
        .grid(32.0, 1)
        .component(fly)
        .global::<Range>()
        .message::<Noise>()
        .shown_late::<Puck>()
        .interact(shoot)
        .on_start(move |world| *world.global_mut() = Range { rewinds, flight_ticks, hits: 0 })
}
