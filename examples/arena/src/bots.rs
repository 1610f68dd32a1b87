//! Soldiers that the server steers through inputs, so that they cost what a player does.

use wakeline::{
    ActorId, Point3, Referee, Stick, Wire,
    input::{Aim, CoarseAim, Private},
    math,
};
use wakeline_rapier::{Level, Ray};

use crate::{
    level::spawns,
    rounds::{discharge, enlist},
    soldier::{Button, Controls, GAIT, Soldier, Team},
};

const NAMES: [&str; 8] = ["Anvil", "Bolt", "Cog", "Dynamo", "Ember", "Flint", "Gasket", "Hinge"];
/// How long a bot must see an enemy before it fires, in ticks.
const REACTION: u32 = 30;
/// In radians: the most that it turns in a tick, and the most that its hand shakes.
const TURN: f32 = 0.07;
const SHAKE: f32 = 0.035;

#[derive(Wire, Clone, Default)]
pub struct Bot {
    goal: Point3,
    yaw: f32,
    ticks_in_sight: u32,
}

pub fn make_up_numbers(world: &mut Referee<Controls>, team_size: usize) {
    for team in [Team::Red, Team::Blue] {
        let mut members = world.actors_with::<Soldier>();
        members.retain(|&it| world.get::<Soldier>(it).is_some_and(|it| it.team == team));
        let bot = members.iter().copied().rfind(|&it| world.get::<Bot>(it).is_some());
        if members.len() < team_size {
            let name = NAMES[(2 * members.len() + team as usize) % NAMES.len()];
            enlist(world, format!("{name} (bot)"), team).map(|it| world.insert(it, Bot::default()));
        } else if let Some(bot) = bot.filter(|_| members.len() > team_size) {
            discharge(world, bot);
        }
    }
}

pub fn think(world: &mut Referee<Controls>) {
    for actor in world.actors_with::<Bot>() {
        if let Some((me, mut bot)) =
            world.get::<Soldier>(actor).cloned().zip(world.get::<Bot>(actor).cloned())
        {
            let controls = decide(world, actor, &me, &mut bot);
            world.insert(actor, bot);
            world.set_input(actor, controls);
        }
    }
}

/// The yaw and the pitch from one point to another.
fn bearing(from: Point3, to: Point3) -> [f32; 2] {
    let [x, y, z] = to - from;
    [math::atan2(y, x), math::atan2(z, math::hypot(x, y))]
}

fn decide(world: &mut Referee<Controls>, actor: ActorId, me: &Soldier, bot: &mut Bot) -> Controls {
    let (level, eye) = (world.fixed::<Level>().clone(), GAIT.eye(me.body.at));
    let enemies = world.iter::<Soldier>().filter(|(_, it)| it.team != me.team && it.is_alive());
    let chests = enemies.map(|(_, it)| it.body.at + [0.0, 0.0, 1.1]);
    let is_ahead = |chest| {
        math::wrap_angle(bearing(eye, chest)[0] - bot.yaw).abs() < 1.3 || eye.distance(chest) < 8.0
    };
    let target = chests
        .filter(|&it| is_ahead(it) && level.is_clear(eye, it))
        .min_by_key(|it| (it.distance(eye).to_bits(), *it));
    let (mut controls, tick) = (world.input(actor), world.tick());
    let random = world.random();

    if me.body.at.distance(bot.goal) < 3.0 || random.chance(1.0 / 400.0) {
        bot.goal = spawns().nth(random.below(16) as usize).unwrap_or(Point3::new(0.0, 2.0, 2.4));
    }
    let [yaw, pitch] = target.map(|target| bearing(eye, target)).unwrap_or_else(|| {
        // It takes the open way that is nearest to its goal and to its course.
        let straight = bearing(eye, bot.goal)[0];
        let worth = |yaw: f32| {
            let [x, y] = math::direction(yaw);
            let room = level.reach(me.body.at + [0.0, 0.0, 1.3], [x, y, 0.2], 3.0);
            room + math::cos(yaw - straight) + 0.7 * math::cos(yaw - bot.yaw)
        };
        let ways = (-5..=6_i8).map(|turn| straight + f32::from(turn) * 0.52);
        [ways.max_by(|a, b| worth(*a).total_cmp(&worth(*b))).unwrap_or(straight), 0.0]
    });
    let off = math::wrap_angle(yaw - bot.yaw);
    bot.yaw = math::wrap_angle(bot.yaw + off.clamp(-TURN, TURN));
    bot.ticks_in_sight = if target.is_some() { bot.ticks_in_sight + 1 } else { 0 };

    controls.aim = CoarseAim::new(Aim::new(bot.yaw, pitch));
    controls.buttons = Default::default();
    if target.is_none() {
        controls.stick = Stick::new(0.0, 1.0);
    } else if random.chance(0.04) {
        controls.stick = Stick::from_keys(
            random.chance(0.5),
            random.chance(0.5),
            random.chance(0.2),
            random.chance(0.4),
        );
    }
    let is_stuck = math::hypot(me.body.velocity[0], me.body.velocity[1]) < 2.0 && target.is_none();
    if is_stuck && tick.is_multiple_of(30) {
        controls.buttons.tap(Button::JUMP);
    }
    if bot.ticks_in_sight > REACTION && off.abs() < TURN && random.chance(0.05) {
        let [yaw, pitch] = [yaw, pitch].map(|angle| angle + random.between(-SHAKE..SHAKE));
        controls.sight = Private::new(Ray { from: eye, aim: Aim::new(yaw, pitch) });
        controls.buttons.tap(if random.chance(0.15) { Button::ROCKET } else { Button::RIFLE });
    }
    controls
}
