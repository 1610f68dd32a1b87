//! What players may ask for, control and look at.

use std::sync::{Arc, Mutex};

use wakeline::{Disconnect, PeerId, Point, SendError, sim::Link, wire::Value};

use crate::game::*;

#[test]
fn messages_go_up_once_and_in_order_under_heavy_loss_and_can_be_answered() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let rules = rules().on_message(move |world, player, Shout(number)| {
        log.lock().unwrap().push(number);
        world.send_to(player, &Shout(number + 1000))
    });
    let mut table =
        Table::new(rules, Link::new(ms(200)).with_jitter(ms(100)).with_loss(0.25), 2, 3);
    let accepted =
        (0..300).take_while(|&number| table.session.client(0).send(&Shout(number)).is_ok()).count();
    table.run(ms(20_000));
    assert!(accepted == 256 && heard.lock().unwrap().iter().copied().eq(0..256));
    assert!(
        table.session.client(0).take_messages::<Shout>().into_iter().eq((1000..1256).map(Shout))
    );
    assert_eq!(table.session.client(1).take_messages::<Shout>(), []);
}

#[test]
fn oversized_messages_and_greetings_are_refused_by_the_client() {
    let mut client = wakeline::Client::new(rules().message::<Cargo>(), "").unwrap();
    assert_eq!(client.send(&Cargo(vec![0; 512])), Err(SendError::TooLarge));
    assert_eq!(client.set_greeting(&Cargo(vec![0; 80])), Err(SendError::TooLarge));
}

#[test]
fn a_greeting_can_get_a_player_kicked_with_a_reason() {
    let rules = rules().on_join(|world, player| {
        if world.greeting(player) != Some(Shout(7)) {
            world.kick(player, "wrong\u{1b} word");
        }
    });
    let mut table = Table::new(rules, clean_link(), 0, 1);
    for word in [7, 8] {
        let client = table.join();
        table.session.client(client).set_greeting(&Shout(word)).unwrap();
    }
    table.run(ms(1000));
    assert_eq!(table.session.client(1).ended(), Some(&Disconnect::Kicked("wrong word".into())));
    assert!(table.session.client(0).is_playing() && table.world().iter::<Puck>().count() == 1);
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
        (table.session.client(0).view().me(), table.session.client(0).cells().count()),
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
        let client = table.session.client(client);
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
