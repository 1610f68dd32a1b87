//! Joining, being refused, falling silent and leaving.

use wakeline::{Disconnect, Point, Rules, Server, ServerConfig, ServerEvent, Stick, sim::Session};

use crate::game::*;

fn refusal(server: Rules<Controls>, client: Rules<Controls>) -> String {
    let mut table = Table::new(server, bad_link(), 0, 1);
    table.join_with(client);
    table.run(ms(2000));
    assert_eq!(table.world().players().len(), 0);
    table.session.client(0).ended().unwrap().to_string()
}

#[test]
fn a_different_build_is_told_what_differs() {
    let bare = |version| Rules::new("pucks", version);
    let cases = [
        (bare(2), bare(1), "the rules' version (2 there)"),
        (bare(1), Rules::new("chess", 1), "the game's name (`pucks` there)"),
        (rules(), rules().tick_rate(30, 3), "the tick rate"),
        (rules().grid(16.0, 1), rules().grid(16.0, 1).wrap(4, 4), "the grid"),
        (
            bare(1).container::<Rock>().container::<Cargo>(),
            bare(1).container::<Cargo>().container::<Rock>(),
            "the container `Rock`, or its place",
        ),
        (bare(1).fixed(Cargo(vec![1])), bare(1).fixed(Cargo(vec![2])), "the fixed data `Cargo`"),
        (rules(), rules().container::<Shout>().fixed(1_u8), "the message `Shout`"),
        (bare(1), bare(1).container::<Rock>(), "how many types"),
    ];
    for (server, client, expected) in cases {
        let sentence = refusal(server, client);
        assert!(sentence.contains("different build") && sentence.contains(expected), "{sentence}");
    }
}

#[test]
fn a_full_server_says_so_and_a_leaver_makes_room() {
    let server = Server::new(rules(), ServerConfig::default().with_max_players(1)).unwrap();
    let mut session = Session::new(server, clean_link());
    let join = |session: &mut Session<Controls>, name| {
        let client = session.join(wakeline::Client::new(rules(), name).unwrap());
        session.run(ms(500), |_, _| Controls::default());
        session.client(client).ended().cloned()
    };
    assert_eq!(
        [join(&mut session, "Ada"), join(&mut session, "Bo")],
        [None, Some(Disconnect::Full)]
    );
    session.leave(0);
    assert_eq!(join(&mut session, "Cy"), None);
    assert_eq!(session.server().world().len(), 1);

    let events =
        std::iter::from_fn(|| session.server_mut().poll_event()).filter_map(|event| match event {
            ServerEvent::Joined { name, .. } => Some(format!("{name} joined")),
            ServerEvent::Left { name, reason, .. } => Some(format!("{name}: {reason}")),
            _ => None,
        });
    assert_eq!(events.collect::<Vec<_>>(), ["Ada joined", "Ada: the player left", "Cy joined"]);
}

#[test]
fn a_leave_hook_can_keep_the_actor() {
    let mut table = Table::new(
        rules().on_leave(|world, player| world.control(player, None)),
        clean_link(),
        1,
        1,
    );
    table.inputs[0] = stick(1.0, 0.0);
    table.run(ms(500));
    let actor = table.actor(0);
    table.session.leave(0);
    table.run(ms(500));
    let world = table.world();
    assert_eq!(
        (world.players().len(), world.contains(actor), world.input(actor).stick),
        (0, true, Stick::NEUTRAL)
    );
}

#[test]
fn after_an_outage_a_client_gets_a_baseline_and_not_the_backlog() {
    let mut table = Table::new(rules().grid(16.0, 1), bad_link(), 2, 1);
    let (actor, handle) = (table.actor(0), table.session.client_mut(0).view().me());
    table.inputs[0] = stick(0.0, 1.0);
    table.run(ms(500));
    table.session.set_link(0, bad_link().with_loss(1.0));
    table.run(ms(10_000));
    assert_eq!(table.world().input(actor).stick, Stick::NEUTRAL);
    let rock = table.world().spawn(Rock(Point::new(5.0, 9.0)));

    let before = table.session.client(0).stats().confirmed_ticks;
    table.session.set_link(0, bad_link());
    table.run(ms(1000));
    assert!(table.session.client(0).stats().confirmed_ticks - before < 60);
    assert_eq!(table.session.client(0).stats().restarts, 1);
    assert!(table.seen_by(0, rock).is_some());
    assert_eq!(
        (table.session.client_mut(0).view().me(), table.world().input(actor).stick),
        (handle, Stick::new(0.0, 1.0))
    );
    table.assert_exact();
}

#[test]
fn play_goes_on_after_every_counter_on_the_wire_has_wrapped() {
    let mut table = Table::new(rules(), bad_link(), 1, 1);
    // 2^16 ticks, 2^14 segments, and 2^12 packets and changes.
    table.run_each(ms(1_200_000), |table| (0..3).for_each(|_| table.wander()));
    table.inputs[0] = stick(1.0, 1.0);
    table.run(ms(500));
    let actor = table.actor(0);
    assert_eq!(table.world().input(actor).stick, Stick::new(1.0, 1.0));
    assert!(table.session.client(0).stats().checksums_verified >= 1200);
    table.assert_exact();
}

#[test]
fn an_actor_that_idles_until_every_counter_has_wrapped_can_still_move() {
    let mut table = Table::new(rules(), clean_link(), 2, 1);
    table.run(ms(1_200_000));
    let (before, actor) = (table.puck(0).at, table.actor(0));
    table.inputs[0] = stick(0.0, 1.0);
    table.run(ms(1000));
    let seen = table.seen_by(1, actor).unwrap();
    assert!(
        table.session.client(1).confirmed().get::<Puck>(seen).unwrap().at.distance(before)
            > 0.7 * SPEED
    );
    table.assert_exact();
}

#[test]
fn a_slow_link_that_loses_nothing_gets_nothing_twice() {
    let bytes_in_five_seconds = |round_trip| {
        let mut table = Table::new(rules(), wakeline::sim::Link::new(ms(round_trip)), 1, 1);
        table.run(ms(5000));
        let before = table.session.client(0).stats().bytes_down;
        table.run(ms(5000));
        table.session.client(0).stats().bytes_down - before
    };
    assert!(bytes_in_five_seconds(900) < bytes_in_five_seconds(100) * 11 / 10);
}

#[test]
fn a_player_in_the_servers_own_process_may_pause_for_any_time() {
    struct Memory(Vec<Vec<u8>>);
    impl wakeline::Carrier for Memory {
        fn send(&mut self, _: wakeline::PeerId, datagram: &[u8]) {
            self.0.push(datagram.into());
        }
        fn is_local(&self, _: wakeline::PeerId) -> bool {
            true
        }
    }
    let (mut server, mut memory) =
        (Server::new(rules(), ServerConfig::default()).unwrap(), Memory(Vec::new()));
    let mut client = wakeline::Client::new(rules(), "").unwrap();
    for tick in 0..8000 {
        let now = ms(tick * 1000 / 60);
        if !(60..7600).contains(&tick) {
            client.update(now, Controls::default());
            client
                .transmit()
                .into_iter()
                .for_each(|datagram| server.receive(now, wakeline::PeerId(0), datagram));
            memory.0.drain(..).for_each(|datagram| client.receive(now, &datagram));
        }
        server.tick(now, &mut memory);
    }
    assert!(
        client.is_playing()
            && client.confirmed().tick() > 7980
            && client.confirmed().me().is_some()
    );
}
