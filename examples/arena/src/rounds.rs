//! What only the server decides: teams, damage, respawns and who has won.

use std::collections::BTreeMap;

use wakeline::{ActorId, PlayerId, Referee, Wire};
use wakeline_rapier::Character;

use crate::{
    level::spawns,
    soldier::{Controls, FULL_HEALTH, GAIT, RIFLE_RELOAD, Soldier, Team},
};

pub const KILLS_TO_WIN: u16 = 25;
/// In ticks.
const RESPAWN: u64 = 150;
const PAUSE: u64 = 360;

#[derive(Wire, Clone, Default)]
pub struct Score {
    /// Red's, then blue's.
    pub kills: [u16; 2],
    pub rounds_won: [u16; 2],
    /// Who has won this round, and the tick at which the next begins.
    pub winner: Option<(Team, u64)>,
    /// By the soldiers' numbers.
    pub lines: BTreeMap<u8, Line>,
}

#[derive(Wire, Clone)]
pub struct Line {
    pub name: String,
    pub team: Team,
    pub kills: u16,
    pub deaths: u16,
    /// The tick at which a soldier who is dead comes back.
    pub returns: Option<u64>,
}

#[derive(Wire, Clone, Debug)]
pub struct Death {
    pub by: u8,
    pub of: u8,
}

pub fn join(world: &mut Referee<Controls>, player: PlayerId) {
    let people = |team| {
        let soldiers = world.players().filter_map(|it| world.get::<Soldier>(world.actor_of(it)?));
        soldiers.filter(|it| it.team == team).count()
    };
    let team = if people(Team::Blue) < people(Team::Red) { Team::Blue } else { Team::Red };
    match enlist(world, world.name(player).to_owned(), team) {
        Some(soldier) => world.control(player, Some(soldier)),
        None => world.kick(player, "the arena is full"),
    }
}

pub fn leave(world: &mut Referee<Controls>, player: PlayerId) -> Option<()> {
    discharge(world, world.actor_of(player)?)
}

pub fn enlist(world: &mut Referee<Controls>, name: String, team: Team) -> Option<ActorId> {
    let lines = &mut world.global_mut::<Score>().lines;
    let number = (0..32).find(|number| !lines.contains_key(number))?;
    lines.insert(number, Line { name, team, kills: 0, deaths: 0, returns: None });
    let soldier = fresh(world, team, number, 0);
    Some(world.spawn(soldier))
}

pub fn discharge(world: &mut Referee<Controls>, soldier: ActorId) -> Option<()> {
    let number = world.get::<Soldier>(soldier)?.number;
    world.global_mut::<Score>().lines.remove(&number);
    world.destroy(soldier).then_some(())
}

/// A soldier at one of the spawns that are farthest from the enemy.
fn fresh(world: &mut Referee<Controls>, team: Team, number: u8, lives: u8) -> Soldier {
    let mut spawns = Vec::from_iter(spawns());
    spawns.sort_by_cached_key(|&spawn| {
        let enemies = world.iter::<Soldier>().filter(|(_, it)| it.team != team && it.is_alive());
        std::cmp::Reverse(enemies.map(|(_, it)| it.body.at.distance(spawn) as u32).min())
    });
    let body = Character::new(&GAIT, spawns[world.random().below(4) as usize])
        .expect("spawns are in range");
    Soldier {
        body,
        yaw: 0.0,
        team,
        number,
        health: FULL_HEALTH,
        lives,
        // A press from the last life may still be on its way.
        rifle_reload: RIFLE_RELOAD - 1,
        rocket_reload: RIFLE_RELOAD,
    }
}

pub fn hurt(world: &mut Referee<Controls>, victim: ActorId, by: u8, damage: u8) -> Option<()> {
    let (tick, is_over) = (world.tick(), world.global::<Score>().winner.is_some());
    let soldier = world.get_mut::<Soldier>(victim).filter(|it| it.is_alive() && !is_over)?;
    soldier.health = soldier.health.saturating_sub(damage);
    let of = (!soldier.is_alive()).then_some(soldier.number)?;
    _ = world.send_to_all(&Death { by, of });

    let score = world.global_mut::<Score>();
    let line = score.lines.get_mut(&of)?;
    (line.deaths, line.returns) = (line.deaths + 1, Some(tick + RESPAWN));
    let killer = score.lines.get_mut(&by).filter(|_| by != of)?;
    killer.kills += 1;
    score.kills[killer.team as usize] += 1;
    if score.kills[killer.team as usize] == KILLS_TO_WIN {
        score.winner = Some((killer.team, tick + PAUSE));
        score.rounds_won[killer.team as usize] += 1;
    }
    Some(())
}

pub fn referee(world: &mut Referee<Controls>) {
    let tick = world.tick();
    if world.global::<Score>().winner.is_some_and(|(_, next)| tick >= next) {
        let score = world.global_mut::<Score>();
        (score.kills, score.winner) = ([0; 2], None);
        for line in score.lines.values_mut() {
            (line.kills, line.deaths, line.returns) = (0, 0, Some(tick));
        }
    }
    for soldier in world.actors_with::<Soldier>() {
        let Some(&Soldier { team, number, lives, .. }) = world.get(soldier) else { continue };
        if world.global::<Score>().lines[&number].returns.is_some_and(|returns| tick >= returns) {
            world.global_mut::<Score>().lines.entry(number).and_modify(|line| line.returns = None);
            let fresh = fresh(world, team, number, (lives + 1) % 4);
            world.insert(soldier, fresh);
        }
    }
}
