//! Actors made of a component, a container and tags, with no network.

use wakeline::{Point, Rules, RulesError, Simulation, Step, Stick, Wire};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Tag: u8 { const PLAYER = 1; const LOCAL = 2; const DOCK = 4; }
}

/// A component: it has an update.
#[derive(Wire, Clone, Default)]
struct Motion(#[wire(position)] Point);

/// A container: only data.
#[derive(Wire, Clone)]
struct Name(String);

fn walk(me: &mut Motion, step: &Step<Stick>) {
    me.0 += step.input().direction().map(|axis| axis * 6.0 * step.dt());
}

fn main() -> Result<(), RulesError> {
    let rules = Rules::new("actors", 1).tags(Tag::LOCAL).component(walk).container::<Name>();
    let mut game = Simulation::new(rules, 0)?;
    let world = game.world_mut();

    // With only a container, the dock costs nothing per tick.
    let dock = world.spawn(Name("Old Quay".into()));
    world.tag(dock, Tag::DOCK);
    for (name, tags) in [("Ada", Tag::PLAYER | Tag::LOCAL), ("Bo", Tag::PLAYER)] {
        let player = world.spawn(Name(name.into()));
        world.insert(player, Motion::default());
        world.tag(player, tags);
    }
    let me = world.with_all(Tag::PLAYER | Tag::LOCAL).next().expect("Ada is local");
    world.set_input(me, Stick::new(1.0, 0.0));

    (0..60).for_each(|_| game.tick());
    for (_, (name, motion)) in game.world().query::<(&Name, &Motion)>() {
        println!("{} is at x = {:.1}", name.0, motion.0.x());
    }
    println!("The dock is destroyed: {}", game.world_mut().destroy(dock));
    println!("And again: {}", game.world_mut().destroy(dock));
    Ok(())
}
