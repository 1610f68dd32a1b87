//! What players may ask for, control and look at.

use std::sync::{Arc, Mutex};

use wakeline::{Disconnect, PeerId, Point, SendError, wire::Value};

use crate::game::*;

#[test]
fn a_hook_decides_who_may_join_and_a_kick_has_its_reason() {
    let joins = Arc::new(Mutex::new(0));
    let count = joins.clone();
    let rules = rules().on_join(move |_, _| *count.lock().unwrap() += 1).admit(|_, applicant| {
        assert_eq!((applicant.name(), applicant.key().is_some()), ("Tester", true));
        (applicant.greeting() == Some(Shout(7))).then_some(()).ok_or("wrong\u{1b} word".into())
    });
    let mut table = Table::new(rules, clean_link(), 0, 1);
    for word in [7, 8] {
        let client = table.join();
        table.session.client_mut(client).set_greeting(&Shout(word)).unwrap();
    }
    table.run(ms(1000));
    assert_eq!(table.session.client(1).ended(), Some(&Disconnect::Refused("wrong word".into())));
    assert!(table.session.client(0).is_playing() && *joins.lock().unwrap() == 1);

    // The farewell is lost, and the client still hears why.
    let player = table.player(0);
    table.session.set_link(0, clean_link().with_loss(1.0));
    table.world().kick(player, "no running");
    table.run(ms(500));
    table.session.set_link(0, clean_link());
    table.run(ms(1500));
    assert_eq!(table.session.client(0).ended(), Some(&Disconnect::Kicked("no running".into())));
}

#[test]
fn a_name_reaches_the_rules_as_plain_text() {
    let mut table = Table::new(rules(), clean_link(), 0, 1);
    table.inputs.push(Controls::default());
    table
        .session
        .join(wakeline::Client::new(rules(), "<b>\u{1b}[2J\r\n'; DROP--\u{202e}").unwrap());
    table.run(ms(500));
    let player = table.player(0);
    assert_eq!(table.world().name(player), "<b>[2J'; DROP--");
}

#[test]
fn control_passes_from_actor_to_actor_and_to_a_bare_viewpoint() {
    let mut table = Table::new(rules().grid(16.0, 1), bad_link(), 1, 1);
    let (player, first) = (table.session.client(0).confirmed().player().unwrap(), table.actor(0));
    let second = table.world().spawn(Puck { at: Point::new(0.0, 500.0), shots: 0 });
    table.inputs[0] = stick(1.0, 0.0);
    table.run(ms(500));
    table.world().control(player, Some(second));
    table.run(ms(100));
    let left_at = table.world().get::<Puck>(first).unwrap().at;
    table.run(ms(1000));
    assert!(
        table.drawn(0).x() > 10.0
            && table.drawn(0).y() == 500.0
            && table.seen_by(0, first).is_none()
    );
    assert_eq!(table.world().get::<Puck>(first).unwrap().at, left_at);

    table.world().control(player, None);
    table.world().view_from(player, left_at);
    table.run(ms(1000));
    assert!(table.seen_by(0, first).is_some() && table.seen_by(0, second).is_none());
    assert_eq!(
        (table.session.client_mut(0).view().me(), table.session.client(0).cells().count()),
        (None, 9)
    );
    table.assert_exact();
}

#[test]
fn only_an_admins_edits_are_made_and_they_touch_one_field() {
    let mut table = Table::new(rules(), clean_link(), 0, 1);
    table.session.server_mut().trust(PeerId(0));
    let (admin, guest) = (table.join(), table.join());
    table.inputs[guest] = stick(1.0, 0.0);
    table.run(ms(1000));
    let actor = table.actor(guest);
    for (client, shots) in [(guest, 0), (admin, 9)] {
        let (seen, before) = (table.seen_by(client, actor).unwrap(), table.puck(guest).at);
        let client = table.session.client_mut(client);
        let elements = client.inspect(seen);
        assert!(
            elements.len() == 1
                && matches!(&elements[0].value, Some(Value::Fields(fields)) if fields[1] == ("shots", Value::Integer(0)))
        );
        assert_eq!(client.edit(seen, "Puck", Some(1), &Value::Bool(true)), Err(SendError::Misfit));
        client.edit(seen, "Puck", Some(1), &Value::Integer(9)).unwrap();
        assert_eq!(client.is_admin(), shots == 9);
        table.run(ms(1000));
        assert!(
            table.puck(guest).shots == shots
                && table.puck(guest).at.distance(before) > 0.99 * SPEED
        );
    }
    table.assert_exact();
}

#[test]
fn a_server_that_refuses_newcomers_takes_back_its_own_players_and_a_trusted_peer() {
    let mut table = Table::new(rules(), clean_link(), 1, 1);
    table.session.server_mut().refuse_newcomers(Some("Closed for repairs."));
    let [stranger, returning, trusted] = [(); 3].map(|()| table.join());
    table.session.client_mut(returning).set_key(key_of(0));
    table.session.server_mut().trust(wakeline::PeerId(trusted as u64));
    table.run(ms(2000));
    let refusal = wakeline::Disconnect::Refused("Closed for repairs.".into());
    assert_eq!(table.session.client(stranger).ended(), Some(&refusal));
    assert!(
        table.session.client(returning).is_playing() && table.session.client(trusted).is_playing()
    );

    table.session.server_mut().refuse_newcomers(None);
    let newcomer = table.join();
    table.run_until(ms(2000), |table| table.session.client(newcomer).is_playing());
}
