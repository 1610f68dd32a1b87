//! Dropping, coming back, and logging in twice.

use wakeline::{Client, Disconnect, Server, ServerConfig, ServerEvent, Stick};

use crate::game::*;

fn events(table: &mut Table) -> Vec<ServerEvent> {
    std::iter::from_fn(|| table.session.server_mut().poll_event()).collect()
}

fn assert_steers(table: &mut Table, client: usize, actor: wakeline::ActorId) {
    table.inputs[client] = stick(-1.0, 1.0);
    table.run(ms(2000));
    assert_eq!(
        (table.actor(client), table.world().input(actor).stick),
        (actor, Stick::new(-1.0, 1.0))
    );
    assert!(!table.session.client(client).is_reconnecting());
    table.assert_exact();
}

#[test]
fn a_player_who_drops_within_the_grace_comes_back_to_the_same_actor_from_a_new_address() {
    let mut table = Table::new(rules().grid(16.0, 1), bad_link(), 1, 1);
    let (actor, player) = (table.actor(0), table.player(0));
    events(&mut table);
    table.session.set_link(0, bad_link().with_loss(1.0));
    // So many changes of input that their numbers come round.
    table.run_each(ms(80_000), |table| {
        table.inputs[0].stick = Stick::from_byte(table.random.bits() as u8)
    });
    assert!(table.session.client(0).is_reconnecting() && table.world().is_away(player));

    table.session.change_address(0);
    table.session.set_link(0, bad_link());
    assert_steers(&mut table, 0, actor);
    assert!(
        matches!(events(&mut table)[..], [ServerEvent::Away { player: away, .. }, ServerEvent::Back { player: back, .. }] if [away, back] == [player; 2])
    );
}

#[test]
fn a_changed_address_costs_no_baseline_and_no_event() {
    let mut table = Table::new(rules(), clean_link(), 1, 1);
    let actor = table.actor(0);
    events(&mut table);
    table.session.change_address(0);
    assert_steers(&mut table, 0, actor);
    assert_eq!((table.session.client(0).stats().restarts, events(&mut table)), (0, vec![]));
}

#[test]
fn both_ends_give_up_after_the_grace() {
    let mut table = Table::with_config(
        rules(),
        clean_link(),
        1,
        ServerConfig::default().with_grace(ms(20_000)),
    );
    table.session.set_link(0, clean_link().with_loss(1.0));
    table.run(ms(19_000));
    assert!(table.session.client(0).is_playing() && table.world().len() == 1);
    table.run(ms(2000));
    assert_eq!(
        (table.session.client(0).ended().cloned(), table.world().len()),
        (Some(Disconnect::TimedOut), 0)
    );
}

#[test]
fn a_killed_client_rejoins_a_full_server_at_once_and_gets_its_actor() {
    let rules = rules().on_rejoin(|world, _| world.global_mut::<Wind>().0 = 1.0);
    let mut table =
        Table::with_config(rules, bad_link(), 1, ServerConfig::default().with_max_players(1));
    let actor = table.actor(0);
    table.session.freeze(0, ms(1 << 40));
    let again = table.join();
    table.session.client_mut(again).set_key(key_of(0));
    table.run_until(ms(1000), |table| table.session.client(again).confirmed().me().is_some());
    assert_steers(&mut table, again, actor);
    assert_eq!((table.world().len(), table.world().global::<Wind>().0), (1, 1.0));
}

#[test]
fn a_second_login_replaces_the_first_even_if_that_hears_of_it_late() {
    for loss in [0.0, 1.0] {
        let mut table = Table::new(rules(), clean_link(), 1, 1);
        let actor = table.actor(0);
        table.session.set_link(0, clean_link().with_loss(loss));
        let second = table.join();
        table.session.client_mut(second).set_key(key_of(0));
        table.run(ms(3000));
        table.session.set_link(0, clean_link());
        assert_steers(&mut table, second, actor);
        assert_eq!(table.session.client(0).ended(), Some(&Disconnect::Replaced));
    }
}

#[test]
fn a_client_that_comes_back_to_a_restarted_server_is_told_so() {
    let mut rig = crate::rig::Rig::new(rules(), 1);
    rig.server = Server::new(rules(), ServerConfig::default()).unwrap();
    rig.run(90);
    assert_eq!(rig.clients[0].ended(), Some(&Disconnect::Forgotten));
}

#[test]
fn without_its_key_nobody_takes_a_player_over() {
    let mut table = Table::new(rules(), clean_link(), 0, 1);
    table.inputs.push(Controls::default());
    table.session.join(Client::new(rules(), "Keyless").unwrap());
    table.run(ms(1000));
    table.session.change_address(0);
    table.run(ms(2000));
    assert_eq!(table.session.client(0).ended(), Some(&Disconnect::Forgotten));
}
