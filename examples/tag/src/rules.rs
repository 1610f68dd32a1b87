use std::collections::BTreeMap;
use wakeline::{PlayerId, Point, Referee, Rules, Step, Stick, Wire};

#[derive(Wire, Clone)]
pub struct Runner {
    #[wire(position)]
    pub at: Point,
    pub player: PlayerId,
    frozen: u8, // ticks left
}

#[derive(Wire, Clone, Default)]
pub struct Round {
    pub it: Option<PlayerId>,
    pub scores: BTreeMap<PlayerId, u32>,
}

// Runs on the server and on every client nearby. It can reach no other actor.
fn run(me: &mut Runner, step: &Step<Stick>) {
    let is_it = step.global::<Round>().it == Some(me.player);
    let stride = step.dt() * if is_it { 10.0 } else { 8.0 };
    me.frozen = me.frozen.saturating_sub(1);
    if me.frozen == 0 {
        let to = me.at + step.input().direction().map(|axis| axis * stride);
        me.at = Point::new(to.x().clamp(-60.0, 60.0), to.y().clamp(-60.0, 60.0));
    }
}

// Runs on the server alone. Its edits reach the clients by themselves.
fn tag(world: &mut Referee<Stick>) -> Option<()> {
    let it = world.global::<Round>().it?;
    let chaser = world.get::<Runner>(world.actor_of(it)?)?.clone();
    let in_reach = |other: &Runner| other.player != it && other.at.distance(chaser.at) < 2.0;
    let (actor, _) = world.iter().find(|(_, other)| in_reach(other))?;
    let caught = world.get_mut::<Runner>(actor)?;
    if chaser.frozen == 0 {
        caught.frozen = 120;
        world.global_mut::<Round>().it = Some(caught.player);
        *world.global_mut::<Round>().scores.get_mut(&it)? += 1;
    }
    Some(())
}

fn join(world: &mut Referee<Stick>, player: PlayerId) {
    let at = Point::ORIGIN + [(); 2].map(|_| world.random().between(-12.0..12.0));
    let frozen = 0;
    world.spawn_for(player, Runner { at, player, frozen });
    let round = world.global_mut::<Round>();
    round.scores.insert(player, 0);
    round.it.get_or_insert(player);
}

fn leave(world: &mut Referee<Stick>, player: PlayerId) {
    let round = world.global_mut::<Round>();
    round.scores.remove(&player);
    if round.it == Some(player) {
        round.it = round.scores.keys().next().copied();
    }
}

pub fn rules() -> Rules<Stick> {
    Rules::new("tag", 1)
        .view_distance(40.0)
        .component(run)
        .global::<Round>()
        .referee(tag)
        .on_join(join)
        .on_leave(leave)
}
