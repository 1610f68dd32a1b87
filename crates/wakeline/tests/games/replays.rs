//! Replays from a server and from a client, played as a viewer would.

use std::{collections::BTreeMap, time::Duration};

use wakeline::{
    Client, FileError, Replay, Server, ServerConfig, ServerEvent, Stick,
    sim::{Link, Session},
};

use crate::{
    farm::*,
    party::{Party, ms},
};

fn x_of_me(replay: &mut Replay<Stick>) -> f64 {
    let view = replay.view();
    view.get::<Farmer>(view.me().unwrap()).unwrap().at.x()
}

/// Two farmers walk apart for 12 seconds. The file is written a piece at a time.
fn recorded() -> (Party<Stick>, Vec<u8>) {
    let (mut party, mut file) = (Party::new(rules(), 2), Vec::new());
    party.inputs = vec![Stick::new(1.0, 0.0), Stick::new(-1.0, 0.0)];
    party.session.server_mut().record(Some(ms(1000)));
    for _ in 0..24 {
        party.run(500);
        file.extend(party.session.server_mut().recording().unwrap().take_new());
    }
    (party, file)
}

#[test]
fn it_pauses_plays_at_any_speed_seeks_and_follows_any_player() {
    let (party, file) = recorded();
    let mut replay = Replay::open(rules(), file).unwrap();
    replay.seek(ms(5000)).unwrap();
    let (start, me) = (x_of_me(&mut replay), replay.view().me());
    assert!((28.0..30.0).contains(&start), "{start}");
    // A millisecond at a time is far slower than the ticks, and must still be smooth.
    for step in 0..50 {
        assert!((x_of_me(&mut replay) - start - 0.006 * f64::from(step)).abs() < 0.005, "{step}");
        replay.advance(ms(1)).unwrap();
    }
    replay.seek(Duration::MAX).unwrap();
    assert_eq!(replay.state_hash(), party.session.server().world().state_hash());
    replay.seek(ms(5000)).unwrap();
    assert_eq!((x_of_me(&mut replay), replay.view().me()), (start, me));
    replay.follow(Some(party.player(1)));
    assert!((x_of_me(&mut replay) + start).abs() < 0.5);
    assert_eq!(replay.view().iter::<Cow>().count(), 1, "the other is in an instance");
    replay.follow(None);
    assert_eq!((replay.view().me(), replay.view().iter::<Cow>().count()), (None, 2));
}

#[test]
fn one_that_was_cut_short_plays_as_far_as_it_goes() {
    let file = recorded().1;
    let (mut whole, mut longest) = (Replay::open(rules(), file.clone()).unwrap(), None);
    for len in (0..file.len()).step_by(7) {
        // A crash can also leave zeros where the end was to be.
        let Ok(mut cut) = Replay::open(rules(), [&file[..len], &vec![0; len % 2 * 4096]].concat())
        else {
            assert_eq!(longest, None, "at {len}");
            continue;
        };
        assert!(longest.replace(cut.duration()) <= Some(cut.duration()));
        [&mut whole, &mut cut].into_iter().for_each(|it| it.seek(longest.unwrap()).unwrap());
        assert_eq!(cut.state_hash(), whole.state_hash());
    }
    assert!(longest > Some(ms(11_000)));
    assert!(Replay::open(rules(), file[..file.len() - 1].into()).unwrap().is_cut_short());
}

#[test]
fn one_made_under_other_rules_says_so() {
    let file = recorded().1;
    for (rules, what) in [
        (rules_with::<6>(2), "this build's is 2"),
        (rules().container::<Mood2>(), "this build differs in"),
    ] {
        let error = Replay::open(rules, file.clone()).unwrap_err();
        assert!(matches!(&error, FileError::OtherRules(text) if text.contains(what)), "{error}");
    }

    #[derive(wakeline::Wire, Clone)]
    struct Mood2(u8);
}

#[test]
fn a_clients_replay_has_what_it_saw_and_nothing_that_was_hidden() {
    let rules = rules().grid(16.0, 1).hidden::<Cow>(|_, _, _| false);
    let mut party = Party::new(rules.clone(), 2);
    party.session.set_link(0, Link::new(ms(150)).with_jitter(ms(50)).with_loss(0.1));
    party.client(0).record(Some(ms(60_000)));
    let (mut seen, mut heard) = (BTreeMap::new(), Vec::new());
    party.client(0).take_messages::<Moo>();
    let farmers = |view: wakeline::View<'_>| {
        BTreeMap::from_iter(
            view.iter::<Farmer>().map(|(actor, it)| (view.net_id(actor), it.clone())),
        )
    };
    for (way, milliseconds) in [(1.0, 8000), (-1.0, 8000), (0.0, 500)] {
        party.inputs[1] = Stick::new(way, 0.0);
        party.watch(milliseconds, |party| {
            seen.insert(party.client(0).confirmed().tick(), farmers(party.client(0).confirmed()));
            heard.extend(party.client(0).take_messages::<Moo>());
        });
    }
    assert!(seen.values().any(|it| it.len() == 1) && seen.last_key_value().unwrap().1.len() == 2);

    let mut replay = Replay::open(rules, party.client(0).recording().unwrap().to_bytes()).unwrap();
    for (tick, expected) in seen.split_off(&replay.view().tick()) {
        replay.advance(replay.time_of(tick) - replay.position()).unwrap();
        assert_eq!((replay.view().tick(), farmers(replay.view())), (tick, expected));
        assert_eq!(replay.view().iter::<Cow>().count(), 0);
    }
    assert_eq!(replay.view().player(), Some(party.player(0)));
    let replayed = replay.take_messages::<Moo>();
    assert!(replayed.len() >= 15 && heard.starts_with(&replayed[..15]), "{replayed:?}, {heard:?}");
}

#[test]
fn a_desync_leaves_a_replay_that_shows_it_again_in_the_build_that_differs() {
    let faulty = || rules_with::<7>(1);
    let mut session =
        Session::new(Server::new(rules(), ServerConfig::default()).unwrap(), Link::new(ms(50)));
    session.server_mut().record(Some(ms(30_000)));
    session.join(Client::new(faulty(), "").unwrap());
    session.run(ms(3000), |_, _| Stick::new(1.0, 0.0));
    let mut events = std::iter::from_fn(|| session.server_mut().poll_event());
    assert!(events.any(|event| matches!(event, ServerEvent::Desynced { .. })));
    session.run(ms(10_000), |_, _| Stick::NEUTRAL);
    let file = session.server_mut().recording().unwrap().to_bytes();

    let found = [rules(), faulty()].map(|rules| {
        let mut replay = Replay::open(rules, file.clone()).unwrap();
        (0..13).for_each(|_| replay.advance(ms(1000)).unwrap());
        replay.poll_mismatch().map(|(_, it)| format!("{}.{}", it.element, it.field))
    });
    assert_eq!(found, [None, Some("Farmer.at".into())]);
}
