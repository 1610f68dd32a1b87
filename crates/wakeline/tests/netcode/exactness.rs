//! A client's copy equals the server's at every confirmed tick, or it is noticed and healed.

use wakeline::{Point, Referee, Step, sim::Link};

use crate::game::*;

/// Does one of everything that rules or host code can do to a world.
pub fn meddle(world: &mut Referee<Controls>) {
    let actors: Vec<_> = world.actors().collect();
    let (choice, pick) = (world.random().below(14), world.random().below(actors.len() as u32));
    let at = Point::ORIGIN + [(); 2].map(|()| world.random().between(-70.0..70.0));
    let (bits, Some(&actor)) = (world.random().bits(), actors.get(pick as usize)) else { return };
    match choice {
        0 if bits % 32 == 0 => (0..150).for_each(|_| _ = world.spawn(Rock(at))),
        0 => _ = world.spawn(Puck { at, shots: 0 }),
        1 => _ = world.spawn(Rock(at)),
        2 => _ = world.spawn(Cargo(vec![1; bits as usize % 1500])),
        3..=5 if world.player_of(actor).is_none() => _ = world.destroy(actor),
        6 => _ = world.insert(actor, Cargo(vec![bits as u8; bits as usize % 5])),
        7 => _ = world.remove::<Cargo>(actor),
        8 => world.tag(actor, Tag::from_bits_truncate(bits as u8)),
        9 => world.untag(actor, Tag::MARKED),
        10 => world.get_mut::<Puck>(actor).into_iter().for_each(|puck| puck.at = at),
        11 => _ = world.remove::<Rock>(actor).is_none().then(|| world.insert(actor, Rock(at))),
        12 => world.global_mut::<Wind>().0 = at.x() as f32 / 17.0,
        _ => {
            let mut input = stick(at.x() as f32 / 70.0, at.y() as f32 / 70.0);
            input.buttons.tap(Button::FIRE);
            world.set_input(actor, input);
        }
    }
}

fn stays_exact(rules: wakeline::Rules<Controls>, link: Link, seed: u64) {
    let rules = rules.referee(meddle).on_start(|world| {
        // Enough that baselines take several frames, while all this goes on.
        (0..600).for_each(|index| _ = world.spawn(Rock(Point::new(f64::from(index % 7), 3.0))));
    });
    let mut table = Table::new(rules, link, 4, seed);
    table.run_each(ms(15_000), |table| {
        table.wander();
        meddle(table.world());
        match table.random.below(600) {
            0 => _ = table.join(),
            1 => table.session.leave(3),
            _ => {}
        }
    });
    table.assert_exact();
    assert!(
        table
            .session
            .clients()
            .take(3)
            .all(|client| client.is_playing() && client.stats().checksums_verified > 3)
    );
}

#[test]
fn through_any_edits_in_a_grid() {
    (0..4).for_each(|seed| stays_exact(rules().grid(16.0, 1), bad_link(), seed));
}

#[test]
fn through_any_edits_in_a_world_that_wraps() {
    stays_exact(rules().grid(16.0, 1).wrap(5, 2), bad_link(), 10);
    stays_exact(rules().grid(10.0, 2).wrap(9, 9), clean_link(), 11);
}

#[test]
fn through_any_edits_with_no_grid() {
    stays_exact(rules(), bad_link(), 20);
}

#[test]
fn at_other_tick_rates() {
    stays_exact(rules().grid(16.0, 1).tick_rate(20, 1), bad_link(), 30);
    stays_exact(rules().grid(16.0, 1).tick_rate(128, 7), bad_link(), 31);
}

#[test]
fn under_heavy_loss_and_reordering() {
    stays_exact(rules().grid(16.0, 1), Link::new(ms(500)).with_jitter(ms(300)).with_loss(0.25), 40);
}

#[test]
fn a_seed_repeats_a_run() {
    let run = |seed| {
        let mut table = Table::new(rules().grid(16.0, 1).referee(meddle), bad_link(), 3, seed);
        table.run_each(ms(3000), Table::wander);
        (table.world().state_hash(), table.session.client(0).stats())
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1).0, run(2).0);
}

#[test]
fn a_step_that_is_wrong_on_purpose_is_caught_named_and_healed() {
    fn miscount_once(puck: &mut Puck, step: &Step<Controls>) {
        slide(puck, step);
        puck.shots += u32::from(step.tick() == 200);
    }
    let mut table = Table::new(rules().grid(16.0, 1), bad_link(), 0, 1);
    let client = table.join_with(rules_with(miscount_once).grid(16.0, 1));
    table.run(ms(6000));

    let (tick, mismatch) = table.session.audit().first_mismatch.clone().unwrap();
    assert_eq!((tick, mismatch.to_string()), (200, "actor #2, Puck.shots".into()));
    assert_eq!(table.session.client_mut(client).poll_mismatch(), Some(mismatch));
    let (stats, mismatches) =
        (table.session.client(client).stats(), table.session.audit().mismatches);
    assert_eq!((stats.desyncs, table.session.server().stats().desyncs), (1, 1));

    table.run(ms(3000));
    assert_eq!(table.session.audit().mismatches, mismatches);
    assert_eq!(
        table.session.client(client).stats().checksums_verified,
        stats.checksums_verified + 3
    );
}

#[test]
fn elements_and_tags_come_and_go_but_local_tags_stay_at_home() {
    let mut table = Table::new(rules(), clean_link(), 2, 1);
    let actor = table.actor(1);
    table.world().insert(actor, Cargo(vec![7]));
    table.world().tag(actor, Tag::MARKED | Tag::SELECTED);
    table.run(ms(300));
    let seen = table.seen_by(0, actor).unwrap();
    let view = table.session.client_mut(0).view();
    assert_eq!((view.get(seen), view.tags(seen)), (Some(&Cargo(vec![7])), Tag::MARKED));

    table.world().remove::<Cargo>(actor);
    table.world().untag(actor, Tag::MARKED);
    table.session.client_mut(0).set_local_tags(seen, Tag::all());
    table.run(ms(300));
    let view = table.session.client_mut(0).view();
    assert_eq!((view.get::<Cargo>(seen), view.tags(seen)), (None, Tag::SELECTED));
    table.assert_exact();
}

#[test]
fn the_local_mark_follows_control() {
    let mut table = Table::new(rules().grid(16.0, 1), bad_link(), 2, 1);
    let marked = |table: &mut Table, client| {
        let view = table.session.client_mut(client).view();
        view.with_all(Tag::LOCAL).filter_map(|actor| view.net_id(actor)).collect::<Vec<_>>()
    };
    let (first, player) = (table.actor(0), table.session.client(1).confirmed().player().unwrap());
    let net_id = table.world().net_id(first).unwrap();
    assert_eq!(marked(&mut table, 0), [net_id]);
    table.world().control(player, Some(first));
    table.run(ms(1000));
    assert_eq!((marked(&mut table, 0), marked(&mut table, 1)), (vec![], vec![net_id]));
    table.world().destroy(first);
    table.run(ms(1000));
    assert_eq!(marked(&mut table, 1), []);
}

#[test]
fn inputs_alone_need_no_corrections_and_nor_does_an_edit_that_changes_nothing() {
    let rules = rules()
        .referee(|world| world.iter_mut::<Puck>().for_each(|(_, puck)| *puck = puck.clone()));
    let mut table = Table::new(rules, clean_link(), 1, 1);
    table.run_each(ms(5000), Table::wander);
    assert_eq!(table.session.server().stats().corrections, 0);
    table.assert_exact();
}

#[test]
fn elements_of_every_size_around_a_datagram_arrive() {
    let mut table = Table::new(rules(), bad_link(), 1, 1);
    let actor = table.actor(0);
    for len in (940..1010).chain([200_000]) {
        table.world().remove::<Cargo>(actor);
        table.tick();
        table.world().insert(actor, Cargo(vec![len as u8; len]));
        table.run_until(ms(8000), |table| {
            table
                .session
                .client(0)
                .confirmed()
                .iter::<Cargo>()
                .any(|(_, cargo)| cargo.0.len() == len)
        });
    }
    table.assert_exact();
}

#[test]
fn what_only_the_server_registers_does_not_change_a_steps_random_numbers() {
    let rules = |base: wakeline::Rules<Controls>| {
        base.component(|shout: &mut Shout, step| shout.0 = step.random().below(1000))
            .on_start(|world| world.spawn(Shout(0)))
    };
    let mut table =
        Table::new(rules(crate::game::rules().server_only::<String>()), clean_link(), 0, 1);
    table.join_with(rules(crate::game::rules()));
    table.run(ms(2000));
    table.assert_exact();
}
