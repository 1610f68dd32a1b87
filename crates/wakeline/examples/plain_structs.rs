//! One plain struct for each kind of thing, with no composition, replicated over a lossy link.

use std::time::Duration;

use wakeline::{
    Client, Point, Referee, Rules, RulesError, Server, ServerConfig, Step, Stick, Wire,
    sim::{Link, Session},
};

#[derive(Wire, Clone, Default)]
struct Player {
    #[wire(position)]
    at: Point,
    reload_ticks: u8,
}

#[derive(Wire, Clone)]
struct Bullet {
    #[wire(position)]
    at: Point,
    ticks_left: u8,
}

#[derive(Wire, Clone)]
struct Prop {
    #[wire(position)]
    at: Point,
    hits: u32,
}

fn play(me: &mut Player, step: &Step<Stick>) {
    me.at += step.input().direction().map(|axis| axis * step.dt());
    me.reload_ticks = (me.reload_ticks + 1) % 30;
    if me.reload_ticks == 0 {
        let bullet = Bullet { at: me.at, ticks_left: 90 };
        step.defer(|world, _| world.spawn(bullet));
    }
}

fn fly(me: &mut Bullet, step: &Step<Stick>) {
    me.at += [20.0 * step.dt(), 0.0];
    me.ticks_left = me.ticks_left.saturating_sub(1);
    if me.ticks_left == 0 {
        step.defer(|world, me| world.destroy(me));
    }
}

fn judge_hits(world: &mut Referee<Stick>) -> Option<()> {
    for bullet in world.actors_with::<Bullet>() {
        let at = world.get::<Bullet>(bullet)?.at;
        let hit = world.iter::<Prop>().find(|(_, prop)| prop.at.distance(at) < 1.0);
        if let Some((prop, _)) = hit {
            world.get_mut::<Prop>(prop)?.hits += 1;
            world.destroy(bullet);
        }
    }
    Some(())
}

fn main() -> Result<(), RulesError> {
    let rules = Rules::new("plain structs", 1)
        .component(play)
        .component(fly)
        .container::<Prop>()
        .referee(judge_hits)
        .on_start(|world| world.spawn(Prop { at: Point::new(25.0, 3.0), hits: 0 }))
        .on_join(|world, player| world.spawn_for(player, Player::default()));

    let link = Link::new(Duration::from_millis(150)).with_loss(0.05);
    let mut session = Session::new(Server::new(rules.clone(), ServerConfig::default())?, link);
    let client = session.join(Client::new(rules, "Ada")?);
    session.run(Duration::from_secs(8), |_, _| Stick::new(0.0, 1.0));

    let view = session.client_mut(client).view();
    let hits: u32 = view.iter::<Prop>().map(|(_, prop)| prop.hits).sum();
    println!(
        "The client sees {} bullets, and {hits} hits on the prop.",
        view.iter::<Bullet>().count()
    );
    let audit = session.audit();
    println!(
        "{} of {} states differed from the server's.",
        audit.mismatches, audit.states_compared
    );
    assert!(hits > 0 && audit.mismatches == 0);
    Ok(())
}
