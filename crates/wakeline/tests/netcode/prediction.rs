//! What the player sees and feels.

use std::time::Duration;

use wakeline::{
    Client, Point, Random, Rules, Server, ServerConfig, Step, Wire,
    input::{Aim, AimTracker},
    math,
    sim::{Link, Session},
};

use crate::game::*;

const STRIDE: f32 = SPEED / 60.0;

/// Runs for a while with a view at every frame, and gives how far the own actor moved in each.
fn drawn_steps(
    table: &mut Table,
    duration: Duration,
    mut before_tick: impl FnMut(&mut Table),
) -> Vec<f32> {
    let mut path = Vec::new();
    table.run_each(duration, |table| {
        path.push(table.drawn(0));
        before_tick(table);
    });
    path.windows(2).map(|pair| pair[0].distance(pair[1])).collect()
}

fn longest(steps: &[f32]) -> f32 {
    steps.iter().copied().fold(0.0, f32::max)
}

#[test]
fn an_input_shows_in_the_next_frame_long_before_the_server_has_it() {
    let mut table = Table::new(rules(), Link::new(ms(400)), 1, 1);
    let start = table.drawn(0);
    table.inputs[0] = stick(1.0, 0.0);
    table.tick();
    assert!(table.drawn(0).x() > start.x());
    assert_eq!(table.puck(0).at, start);
}

#[test]
fn on_a_clean_link_the_own_actor_is_never_mispredicted() {
    let mut table = Table::new(rules().grid(16.0, 1), clean_link(), 1, 1);
    let steps = drawn_steps(&mut table, ms(30_000), Table::wander);
    assert_eq!(table.session.client(0).stats().mispredictions, 0);
    assert!((STRIDE * 0.99..STRIDE * 1.12).contains(&longest(&steps)));
}

#[test]
fn on_a_bad_link_it_seldom_is() {
    let mut table = Table::new(rules().grid(16.0, 1), bad_link(), 1, 1);
    let steps = drawn_steps(&mut table, ms(60_000), Table::wander);
    assert!(table.session.client(0).stats().mispredictions <= 3);
    assert!(longest(&steps) < 2.0 * STRIDE);
}

#[test]
fn a_correction_glides_and_a_teleport_does_not() {
    let mut table = Table::new(rules().grid(64.0, 1), clean_link(), 1, 1);
    table.puck(0).at += [3.0, 0.0];
    let steps = drawn_steps(&mut table, ms(1500), |_| {});
    assert!((0.1..0.5).contains(&longest(&steps)), "{steps:?}");
    assert_eq!(
        (table.drawn(0), table.session.client(0).stats().mispredictions),
        (table.puck(0).at, 1)
    );

    table.puck(0).at = Point::new(-1e6, 1e6);
    let steps = drawn_steps(&mut table, ms(500), |_| {});
    assert_eq!(steps.iter().filter(|&&step| step > 0.0).count(), 1);
    assert_eq!(table.drawn(0), Point::new(-1e6, 1e6));
}

#[test]
fn a_collision_is_predicted() {
    let mut table = Table::new(rules(), clean_link(), 2, 1);
    table.inputs[0] = stick(1.0, 0.0);
    drawn_steps(&mut table, ms(2000), |_| {});
    let stats = table.session.client(0).stats();
    assert!(stats.corrections > 10 && stats.mispredictions == 0, "{stats:?}");
}

#[test]
fn the_clock_follows_the_round_trip_up_and_down() {
    let mut table = Table::new(rules(), Link::new(ms(20)), 1, 1);
    for round_trip in [20, 400, 20, 200] {
        table.session.set_link(0, Link::new(ms(round_trip)));
        drawn_steps(&mut table, ms(12_000), Table::wander);
        let before = table.session.client(0).stats().mispredictions;
        drawn_steps(&mut table, ms(3000), Table::wander);
        let (shown, stats) =
            (table.session.client_mut(0).view().tick(), table.session.client(0).stats());
        let buffered = (shown - table.world().tick()) as f64 - round_trip as f64 * 0.03;
        assert!((-1.0..=3.0).contains(&buffered), "{buffered} ticks in hand at {round_trip} ms");
        assert!(stats.round_trip.abs_diff(ms(round_trip)) < ms(5), "{stats:?}");
        assert_eq!(stats.mispredictions, before);
    }
}

#[test]
fn under_heavy_loss_every_tap_counts_once_and_no_key_stays_held() {
    for seed in 0..5 {
        let mut table =
            Table::new(rules(), Link::new(ms(300)).with_jitter(ms(100)).with_loss(0.25), 2, seed);
        table.run(ms(2000));
        let (mut random, mut taps) = (Random::new(seed), 0);
        for _ in 0..20 {
            table.inputs[0] = stick(0.0, 1.0);
            table.inputs[0].buttons.tap(Button::FIRE);
            taps += 1;
            table.run(ms(20 + u64::from(random.below(100))));
            table.inputs[0] = stick(0.0, 0.0);
            table.run(ms(600));
        }
        table.run(ms(2000));
        let resting = table.puck(0).clone();
        table.run(ms(1000));
        assert_eq!((table.puck(0).at, resting.shots), (resting.at, taps), "with seed {seed}");
        table.assert_exact();
    }
}

#[test]
fn one_tap_is_one_shot_at_ten_frames_a_second_and_at_240() {
    for frames_per_second in [10, 240] {
        let mut rig = crate::rig::Rig::new(rules(), 1);
        let (mut client, mut controls, start) =
            (rig.clients.remove(0), Controls::default(), rig.now());
        for frame in 0..3 * frames_per_second {
            let now = start + Duration::from_secs(frame + 1) / frames_per_second as u32;
            while rig.now() + ms(16) < now {
                rig.run(1);
            }
            rig.sent.0.drain(..).for_each(|(_, datagram)| client.receive(now, &datagram));
            controls.buttons.update(if frame == frames_per_second {
                Button::FIRE
            } else {
                Button::empty()
            });
            client.update(now, controls.clone());
            assert!(client.view().iter::<Puck>().all(|(_, puck)| puck.shots <= 1));
            while let Some(datagram) = client.transmit() {
                rig.server.receive(now, wakeline::PeerId(0), datagram);
            }
        }
        assert_eq!(
            rig.server.world().iter::<Puck>().next().unwrap().1.shots,
            1,
            "at {frames_per_second}"
        );
    }
}

#[test]
fn a_turn_under_heavy_loss_never_snaps_back_and_ends_at_the_players_aim() {
    #[derive(Wire, Clone, Default)]
    struct Head(#[wire(angle = 16)] f32);

    let rules = Rules::new("heads", 1)
        .component(|head: &mut Head, step: &Step<Aim>| head.0 = step.input().yaw())
        .on_join(|world, player| world.spawn_for(player, Head::default()));
    let server = Server::new(rules.clone(), ServerConfig::default()).unwrap();
    let mut session = Session::new(server, bad_link().with_loss(0.25).with_burst(ms(100)));
    session.join(Client::new(rules, "").unwrap());
    session.run(ms(5000), |_, _| Aim::default());
    let (mut mouse, mut last_yaw) = (AimTracker::default(), 0.0);
    // Three times round.
    session.run(ms(6000), |_, client| {
        let yaw = client.view().iter::<Head>().next().unwrap().1.0;
        let turned = math::wrap_angle(yaw - std::mem::replace(&mut last_yaw, yaw));
        assert!((-1e-6..0.11).contains(&turned), "{turned}");
        mouse.turn(0.05, 0.0);
        mouse.aim()
    });
    session.run(ms(3000), |_, _| mouse.aim());
    assert_eq!(session.server().world().iter::<Head>().next().unwrap().1.0, mouse.aim().yaw());
}
