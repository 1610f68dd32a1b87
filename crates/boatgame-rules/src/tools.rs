//! The shovel, the sling and the cannon. A step decides when each is used, and Interact what that does.

use glam::{Vec2, Vec3};
use wakeline::{ActorId, Interact, Step, Wire, input::Aim};

use crate::{
    Ammo, Boat, Button, Chart, Controls, Health, Land, Prop, Puff, PuffKind, Spot, Stroke, Walker,
    shot,
};

/// How far a shovel reaches from the eye, in metres. It builds no nearer than `BUILDING_ROOM`.
const SHOVEL_REACH: f32 = 7.0;
const BUILDING_ROOM: f32 = 1.8;
const TICKS_PER_STROKE: u8 = 6;
pub(crate) const TICKS_PER_STONE: u8 = 24;
const TICKS_PER_BALL: u8 = 75;
const MUZZLE_HEIGHT: f32 = 1.6;

/// What a walker holds.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// The left trigger digs, and the right builds.
    Shovel,
    /// The left trigger shoots.
    Sling,
}

/// A boat's gun.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Cannon {
    #[wire(bits = 7)]
    reload_ticks: u8,
}

impl Cannon {
    /// In radians, when it is not aimed.
    pub const ELEVATION: f32 = 0.14;

    /// Whether it can fire.
    pub fn is_loaded(&self) -> bool {
        self.reload_ticks == 0
    }

    /// Whether it fires in this tick.
    pub fn fires(&self) -> bool {
        self.reload_ticks == TICKS_PER_BALL
    }
}

pub(crate) fn reload(cannon: &mut Cannon, step: &Step<Controls>) {
    cannon.reload_ticks = cannon.reload_ticks.saturating_sub(1);
    if cannon.is_loaded()
        && step.input().holds(Button::LEFT_TRIGGER)
        && step.get::<Health>().is_none_or(Health::is_alive)
        && let Some(boat) = step.get::<Boat>()
    {
        cannon.reload_ticks = TICKS_PER_BALL;
        step.effect(&Puff { kind: PuffKind::Smoke, at: muzzle(boat, step.input()).0 });
    }
}

impl Walker {
    pub(crate) fn handle_tool(&mut self, input: &Controls) {
        if input.presses(Button::SWAP) {
            self.tool = if self.tool == Tool::Shovel { Tool::Sling } else { Tool::Shovel };
        }
        let (triggers, rest_ticks) = match self.tool {
            Tool::Shovel => (Button::LEFT_TRIGGER | Button::RIGHT_TRIGGER, TICKS_PER_STROKE),
            Tool::Sling => (Button::LEFT_TRIGGER, TICKS_PER_STONE),
        };
        self.rest_ticks = self.rest_ticks.saturating_sub(1);
        self.acts = self.rest_ticks == 0 && input.holds(triggers);
        if self.acts {
            self.rest_ticks = rest_ticks;
        }
    }
}

/// Where a walker's shovel meets something, if anything is in reach.
pub fn shovel_target(chart: &Chart, walker: &Walker) -> Option<Spot> {
    let way = walker.look() * SHOVEL_REACH;
    chart.field(walker.at.point).cast(walker.eye(), way).map(|share| walker.eye() + way * share)
}

pub(crate) fn work(world: &mut Interact<Controls>) {
    for actor in world.awake_where(Cannon::fires) {
        if let Some(boat) = world.get::<Boat>(actor) {
            let (at, direction) = muzzle(boat, &world.input(actor));
            shot::fire(
                world,
                actor,
                Ammo::Ball,
                at,
                direction * Ammo::Ball.speed() + boat.velocity.extend(0.0),
            );
        }
    }
    for actor in world.awake_where(|walker: &Walker| walker.acts) {
        match world.get::<Walker>(actor).cloned() {
            Some(walker) if walker.tool == Tool::Shovel => _ = use_shovel(world, actor, &walker),
            Some(walker) => shot::fire(
                world,
                actor,
                Ammo::Stone,
                walker.eye(),
                walker.look() * Ammo::Stone.speed(),
            ),
            None => {}
        }
    }
}

fn muzzle(boat: &Boat, input: &Controls) -> (Spot, Vec3) {
    let direction =
        Vec3::from(input.aim.unwrap_or(Aim::new(boat.heading, Cannon::ELEVATION)).direction());
    (
        Spot::new(boat.at + direction.truncate().normalize_or(Vec2::X) * 1.5, MUZZLE_HEIGHT),
        direction,
    )
}

fn use_shovel(world: &mut Interact<Controls>, actor: ActorId, walker: &Walker) -> Option<()> {
    let at = shovel_target(&Chart::new(world.seed(), world.ground()), walker)?;
    let builds = !world.input(actor).holds(Button::LEFT_TRIGGER);
    if builds {
        let buries_a_boat = at.z < Stroke::RADIUS
            && !world.near::<Boat>(at.point, Stroke::RADIUS + Boat::RADIUS).is_empty();
        (!buries_a_boat && (at - walker.eye()).length() > BUILDING_ROOM).then_some(())?;
    }
    world.edit_ground_from::<Land>(actor, at.point, Stroke::RADIUS, &Stroke { at, builds }).ok()?;
    for prop in world.near::<Prop>(at.point, Stroke::RADIUS + 2.0 * Prop::RADIUS) {
        world.wake(prop);
    }
    Some(())
}
