//! The arena as its players meet it, on the simulated network.

use std::{collections::BTreeSet, time::Duration};

use arena::{
    rounds::{Death, Score},
    rules,
    senses::Noise,
    soldier::{Button, Controls, GAIT, Soldier},
};
use wakeline::{
    Client, Input, Point3, Random, Server, ServerConfig, Simulation, Stick, View,
    input::{Aim, CoarseAim, Private},
    math,
    sim::{Link, Session, Trial},
};
use wakeline_rapier::Ray;

fn duel(team_size: usize, players: usize, round_trip_ms: u64) -> Session<Controls> {
    let server = Server::new(rules(team_size), ServerConfig::default()).unwrap();
    let mut session = Session::new(server, Link::new(Duration::from_millis(round_trip_ms)));
    for _ in 0..players {
        session.join(Client::new(rules(team_size), "Tester").unwrap());
    }
    idle(&mut session, 2);
    session
}

fn idle(session: &mut Session<Controls>, seconds: u64) {
    session.run(Duration::from_secs(seconds), |_, client| {
        client.view();
        Controls::default()
    });
}

fn soldier(session: &mut Session<Controls>, client: usize) -> &mut Soldier {
    let player = session.client(client).confirmed().player().unwrap();
    let world = session.server_mut().world_mut();
    let actor = world.actor_of(player).unwrap();
    world.get_mut(actor).unwrap()
}

fn put(session: &mut Session<Controls>, places: [[f64; 2]; 2]) {
    for (client, [x, y]) in places.into_iter().enumerate() {
        soldier(session, client).body.at = Point3::new(x, y, 0.0);
    }
    idle(session, 1);
}

fn me<'a>(view: &'a View<'_>) -> Option<&'a Soldier> {
    view.get(view.me()?)
}

/// Runs about, turns and fires at random.
fn rampage(random: &mut Random, held: &mut Controls, client: &mut Client<Controls>) -> Controls {
    held.end_tick();
    if random.chance(0.02) {
        held.stick = Stick::from_keys(random.chance(0.3), random.chance(0.3), false, true);
        held.aim = CoarseAim::new(Aim::new(random.between(-3.1..3.1), 0.0));
    }
    if let Some(me) = me(&client.view()).filter(|_| random.chance(0.03)) {
        held.sight = Private::new(Ray { from: GAIT.eye(me.body.at), aim: held.aim.get() });
        held.buttons.tap([Button::JUMP, Button::RIFLE, Button::ROCKET][random.below(3) as usize]);
    }
    held.clone()
}

#[test]
fn bots_play_a_round_to_its_end_and_begin_the_next() {
    let mut game = Simulation::new(rules(4), 1).unwrap();
    let score = |game: &Simulation<Controls>| game.world().global::<Score>().clone();
    while score(&game).winner.is_none() {
        game.tick();
        assert!(game.world().tick() < 60 * 60 * 6, "{:?}", score(&game).kills);
        let is_inside = |at: Point3| at.x().abs() < 32.0 && at.y().abs() < 20.0 && at.z() > -0.1;
        assert!(game.world().iter::<Soldier>().all(|(_, it)| is_inside(it.body.at)));
    }
    println!("{:?} after {} s", score(&game).kills, game.world().tick() / 60);
    assert!(score(&game).lines.values().all(|line| line.kills > 0 && line.deaths > 0));
    (0..400).for_each(|_| game.tick());
    assert!(score(&game).winner.is_none() && score(&game).rounds_won.iter().sum::<u16>() == 1);

    let player = game.join("Ada");
    game.tick();
    assert_eq!(score(&game).lines.len(), 8);
    game.leave(player);
    game.tick();
    assert!(
        score(&game).lines.len() == 8 && score(&game).lines.values().all(|it| it.name != "Ada")
    );
}

#[test]
fn two_head_shots_kill_and_the_victim_comes_back() {
    let mut session = duel(0, 2, 150);
    put(&mut session, [[-12.0, -7.0], [-7.0, -7.0]]);
    for health in [25, 0] {
        let mut shot = Controls::default();
        shot.buttons.tap(Button::RIFLE);
        shot.sight = Private::new(Ray {
            from: GAIT.eye(soldier(&mut session, 0).body.at),
            aim: Aim::default(),
        });
        session.tick(|client, _| if client == 0 { shot.clone() } else { Controls::default() });
        idle(&mut session, 1);
        assert_eq!(soldier(&mut session, 1).health, health);
    }
    assert_eq!(session.client_mut(1).take_messages::<Death>().len(), 1);
    idle(&mut session, 2);
    assert_eq!(soldier(&mut session, 1).health, 100);
    assert_eq!(session.client(0).confirmed().global::<Score>().kills, [1, 0]);
}

#[test]
fn an_enemy_behind_a_wall_is_heard_and_not_sent() {
    let mut session = duel(0, 2, 100);
    put(&mut session, [[-25.0, 0.0], [-22.0, -1.0]]);
    let running = Controls { stick: Stick::new(-1.0, 0.0), ..Controls::default() };
    session.run(Duration::from_millis(800), |index, client| {
        assert_eq!(client.confirmed().iter::<Soldier>().count(), 1);
        if index == 1 { running.clone() } else { Controls::default() }
    });
    let noises = session.client_mut(0).take_messages::<Noise>();
    assert!(
        !noises.is_empty() && noises.iter().all(|noise| math::cos(noise.0) > 0.7),
        "{noises:?}"
    );
}

/// An enemy is late if the player's drawn eye has a clear line to where its head will first be drawn.
#[test]
fn enemies_are_drawn_before_they_can_be_seen() {
    for round_trip_ms in [30, 150, 300] {
        let (mut session, level) = (duel(6, 4, round_trip_ms), arena::level::level());
        let (mut random, mut held) = (Random::new(1), <[Controls; 4]>::default());
        let (mut before, mut deaths) = (<[BTreeSet<u8>; 4]>::default(), [[0; 32]; 4]);
        let (mut came, mut late) = (0, 0);
        session.run(Duration::from_secs(60), |index, client| {
            let controls = rampage(&mut random, &mut held[index], client);
            let view = client.view();
            let (me, tick) = (me(&view).unwrap(), view.tick());
            // One who respawns appears out of thin air, and so does all that they then see.
            for (&number, line) in &view.global::<Score>().lines {
                let last_dead = &mut deaths[index][usize::from(number)];
                *last_dead = if line.returns.is_some() { tick } else { *last_dead };
            }
            let is_new =
                |it: &Soldier| tick < deaths[index][usize::from(it.number)] + 60 || tick < 240;
            for (_, enemy) in view.iter::<Soldier>().filter(|(_, it)| it.team != me.team) {
                if !before[index].contains(&enemy.number) && !is_new(me) && !is_new(enemy) {
                    came += 1;
                    late +=
                        u32::from(level.is_clear(GAIT.eye(me.body.at), GAIT.eye(enemy.body.at)));
                }
            }
            before[index] = view.iter::<Soldier>().map(|(_, it)| it.number).collect();
            controls
        });
        println!("at {round_trip_ms} ms, {late} of {came} enemies came in plain sight");
        assert!(came > 200 && late <= came / 50);
    }
}

#[test]
fn it_stays_exact_and_leaks_nothing_through_storms() {
    for seed in 0..3 {
        let (mut random, mut held) = (Random::new(seed), std::collections::BTreeMap::new());
        let trial = Trial::new(rules(3)).with_duration(Duration::from_secs(20));
        let audit = trial
            .storm(seed, |index, client| {
                rampage(&mut random, held.entry(index).or_default(), client)
            })
            .unwrap();
        assert!(
            audit.hidden_checked > 1000 && audit.rewinds_compared > 10 && audit.spawns_matched > 0
        );
        assert_eq!(audit.warnings, []);
    }
}

#[test]
fn a_match_is_saved_and_replayed_through_a_storm() {
    let (mut random, mut held) = (Random::new(1), std::collections::BTreeMap::new());
    let trial = Trial::new(rules(3)).with_duration(Duration::from_secs(8));
    let play =
        move |index, client: &mut _| rampage(&mut random, held.entry(index).or_default(), client);
    let audit = trial.check_saves(1, play).unwrap();
    assert!(audit.reloads > 10 && audit.replayed_ticks > 1000);
    assert_eq!(audit.warnings, []);
}
