//! Starting the world over while everyone stays connected.

use wakeline::{ActorEvent, Point, Reason};

use crate::{game::*, range::*};

#[test]
fn a_reset_gives_everyone_a_new_world_and_a_new_actor() {
    let rules = sandy_rules().grid(16.0, 1).on_cell_wake(|world, cell| {
        let at = world.space().unwrap().centre(cell);
        world.spawn(Rock(at));
    });
    let mut table = Table::new(rules, bad_link(), 2, 1);
    table.world().edit_ground::<Sand>(Point::ORIGIN, 3.0, &POUR).unwrap();
    table.world().global_mut::<Wind>().0 = 0.5;
    table.run(ms(500));
    let (old_actor, old_view) = (table.actor(0), table.session.client_mut(0).view().len());
    std::iter::from_fn(|| table.session.client_mut(0).poll_actor_event()).count();

    table.world().reset(77, |world| world.send_to_all(&Shout(2)));
    table.run_each(ms(3000), |table| _ = table.session.client_mut(0).view());
    assert!(table.actor(0) != old_actor && table.world().iter::<Rock>().count() == 9);
    for client in 0..2 {
        let client = table.session.client_mut(client);
        assert_eq!((client.take_messages(), client.stats().restarts), (vec![Shout(2)], 0));
        let view = client.view();
        assert_eq!(
            (view.seed(), view.resets(), view.len(), view.global::<Wind>().0),
            (77, 1, 11, 0.0)
        );
        assert!(view.me().is_some() && view.ground::<Sand>().cells().is_empty());
    }
    let events = std::iter::from_fn(|| table.session.client_mut(0).poll_actor_event());
    assert_eq!(
        events.filter(|event| matches!(event, ActorEvent::Went(_, Reason::Destroyed))).count(),
        old_view
    );
    table.assert_exact();
}

#[test]
fn play_stays_exact_through_resets_at_any_tick() {
    let rules =
        with_sand(shooting_rules(true, 30)).referee(crate::exactness::meddle).referee(|world| {
            if world.tick().is_multiple_of(97) {
                let seed = world.random().bits();
                world.reset(seed, |_| {});
            }
        });
    let mut table = Table::new(rules, bad_link(), 3, 1);
    table.run_each(ms(20_000), |table| {
        table.wander();
        table.inputs[0].buttons.tap(Button::FIRE);
        table.session.client_mut(0).view();
    });
    assert!(table.session.clients().all(|client| client.confirmed().resets() > 10));
    table.assert_exact();
}
