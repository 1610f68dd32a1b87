//! The rifle, which hits at once whatever its player saw in the sights, and the rocket, which flies and bursts.

use wakeline::{ActorId, Interact, Location, Point3, Step, Wire};
use wakeline_rapier::{Hit, Level, Part, Ray, hitscan};

use crate::{
    rounds,
    soldier::{Controls, GAIT, RIFLE_RELOAD, ROCKET_RELOAD, Soldier, Team},
};

pub const RANGE: f32 = 80.0;
pub const BLAST_RADIUS: f32 = 4.0;
const ROCKET_SPEED: f32 = 24.0;

/// What players see of weapons. Those who may not see a soldier get none of its signs.
#[derive(Wire, Clone, Debug)]
pub enum Sign {
    Shot { by: u8, line: Ray },
    Hit { by: u8, part: Part },
    Blast(Point3),
}

/// It is bright and loud, so it is hidden from nobody.
#[derive(Wire, Clone, Debug)]
pub struct Rocket {
    #[wire(position)]
    pub at: Point3,
    pub line: Ray,
    by: u8,
    team: Team,
    has_landed: bool,
}

pub fn fly(rocket: &mut Rocket, step: &Step<Controls>) {
    let (way, stride) = (rocket.line.aim.direction(), ROCKET_SPEED * step.dt());
    let free = step.fixed::<Level>().reach(rocket.at, way, stride + 0.1);
    rocket.at += way.map(|axis| axis * (free - 0.1));
    rocket.has_landed = free < stride || rocket.at.distance(rocket.line.from) > RANGE;
}

/// The line that a soldier's player claims for this tick's shot, as far as it can be believed.
fn line_of_fire(world: &Interact<Controls>, soldier: ActorId, me: &Soldier) -> Ray {
    world.reveal(&world.input(soldier).sight).near(GAIT.eye(me.body.at), world.fixed())
}

/// Whom a soldier's rifle hits in this tick.
pub fn rifle_hit(world: &mut Interact<Controls>, soldier: ActorId) -> Option<Hit> {
    let me = world.get::<Soldier>(soldier).filter(|me| me.rifle_reload == RIFLE_RELOAD)?;
    let (team, line) = (me.team, line_of_fire(world, soldier, me));
    hitscan(world, soldier, line, RANGE, |it: &Soldier| {
        (it.team != team && it.is_alive()).then_some(GAIT)
    })
}

pub fn interact(world: &mut Interact<Controls>) {
    for soldier in world.awake_where::<Soldier>(|_| true) {
        let Some(me) = world.get::<Soldier>(soldier).cloned() else { continue };
        let by = me.number;
        if let Some(Hit { actor, part, .. }) = rifle_hit(world, soldier) {
            world.effect(soldier, &Sign::Hit { by, part });
            let damage = if part == Part::Head { 75 } else { 26 };
            world.defer(move |world| rounds::hurt(world, actor, by, damage));
        }
        if me.rocket_reload == ROCKET_RELOAD {
            let line = line_of_fire(world, soldier, &me);
            world.spawn_from(
                soldier,
                Rocket { at: line.from, line, by, team: me.team, has_landed: false },
            );
        }
    }
    for rocket in world.actors_with::<Rocket>() {
        burst(world, rocket);
    }
}

fn burst(world: &mut Interact<Controls>, actor: ActorId) -> Option<()> {
    let rocket = world.get::<Rocket>(actor)?.clone();
    let middle = |soldier: &Soldier| soldier.body.at + [0.0, 0.0, GAIT.height / 2.0];
    let near = world.around::<Soldier>(Location::new(rocket.at, None), BLAST_RADIUS + GAIT.height);
    let is_struck = |soldier: &Soldier| {
        soldier.team != rocket.team
            && soldier.is_alive()
            && middle(soldier).distance(rocket.at) < 1.0
    };
    (rocket.has_landed || near.iter().filter_map(|&it| world.get(it)).any(is_struck))
        .then_some(())?;

    let level = world.fixed::<Level>();
    for victim in near {
        let soldier = world.get_mut::<Soldier>(victim)?;
        let distance = middle(soldier).distance(rocket.at).max(0.1);
        let (force, is_own) = (1.0 - distance / BLAST_RADIUS, soldier.number == rocket.by);
        if force > 0.0
            && (is_own || soldier.team != rocket.team)
            && level.is_clear(rocket.at, middle(soldier))
        {
            // A player who fires at their own feet is thrown at once, because clients run this too.
            let way = middle(soldier) - rocket.at;
            soldier.body.velocity = [0, 1, 2]
                .map(|axis| soldier.body.velocity[axis] + way[axis] / distance * force * 13.0);
            let damage = (force * if is_own { 30.0 } else { 110.0 }) as u8;
            world.defer(move |world| rounds::hurt(world, victim, rocket.by, damage));
        }
    }
    world.effect(actor, &Sign::Blast(rocket.at));
    world.destroy(actor).then_some(())
}
