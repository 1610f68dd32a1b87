//! Ground that is edited, joined late and read too far.

use wakeline::{Point, Rules, Simulation, ground::EditError, sim::Link};

use crate::{game::*, range::*};

fn heap(table: &mut Table, columns: i32, rows: i32) {
    for (x, y) in (-columns..columns).flat_map(|x| (-rows..rows).map(move |y| (x, y))) {
        let at = Point::new(f64::from(x) * 4.0 + 2.0, f64::from(y) * 4.0 + 2.0);
        table
            .world()
            .edit_ground::<Sand>(at, 0.0, &Pour { amount: 1, roughness: Some(y as u64) })
            .unwrap();
    }
}

fn chunks(table: &mut Table, client: usize) -> usize {
    table.session.client(client).confirmed().ground::<Sand>().cells().len()
}

#[test]
fn untouched_ground_costs_nothing_and_far_edits_are_not_heard() {
    let mut table = Table::new(sandy_rules().grid(16.0, 1), clean_link(), 1, 1);
    table.inputs[0] = stick(1.0, 0.0);
    table.run_each(ms(10_000), |table| {
        table.world().edit_ground::<Sand>(Point::new(0.0, 200.0), 1.0, &POUR).unwrap()
    });
    assert_eq!((table.session.client(0).stats().traffic.ground, chunks(&mut table, 0)), (0, 0));
    table.assert_exact();
}

#[test]
fn late_joiners_stay_exact_on_heavily_edited_ground_while_the_editing_goes_on() {
    let grids: [fn(Rules<Controls>) -> Rules<Controls>; 3] =
        [|rules| rules.grid(16.0, 1), |rules| rules.grid(16.0, 1).wrap(6, 4), |rules| rules];
    for (seed, grid) in (0..6).zip(grids.into_iter().cycle()) {
        let mut table = Table::new(grid(sandy_rules()), bad_link(), 1, seed);
        heap(&mut table, 12, 8);
        for index in 0..40 {
            let at = Point::new(f64::from(index) * 2.0 - 40.0, f64::from(index % 7) * 5.0 - 15.0);
            table.world().spawn(Probe {
                at,
                speed: (index % 5 - 2) as f32 * 4.0,
                ..Probe::default()
            });
        }
        let play = |table: &mut Table| {
            table.wander();
            let at = Point::ORIGIN
                + [table.random.between(-40.0..40.0), table.random.between(-20.0..20.0)];
            table.world().edit_ground::<Sand>(at, 3.0, &POUR).unwrap();
        };
        table.run_each(ms(500), play);
        let late = table.join();
        table.run_until(ms(5000), |table| table.session.client(late).is_playing());
        // The own actor is there from the first frame, long before all the ground is.
        let (own, first_chunks) = (table.actor(late), chunks(&mut table, late));
        assert!(table.seen_by(late, own).is_some());
        table.world().insert(own, Probe::default());
        table.world().remove::<Puck>(own);
        table.run_each(ms(12_000), play);
        assert!(
            chunks(&mut table, late) > 4 * first_chunks
                && table.session.client(late).stats().checksums_verified > 3
        );
        assert!(table.session.audit().chunks_compared > 100_000);
        table.assert_exact();
    }
}

#[test]
fn a_late_joiner_gets_a_chunks_compressed_state_and_not_its_history() {
    let mut table = Table::new(sandy_rules().grid(16.0, 1), clean_link(), 0, 1);
    table.run_each(ms(20_000), |table| {
        table.world().edit_ground::<Sand>(Point::new(2.0, 2.0), 0.0, &POUR).unwrap()
    });
    let late = table.join();
    table.run(ms(2000));
    let bytes = table.session.client(late).stats().traffic.ground / 8;
    assert!(
        chunks(&mut table, late) == 1 && bytes < 40,
        "{bytes} bytes for 400 heights and 1,200 edits"
    );
    table.assert_exact();
}

#[test]
fn ground_that_is_left_behind_is_dropped_and_comes_back_whole() {
    let mut table = Table::new(sandy_rules().grid(16.0, 1), bad_link(), 1, 1);
    heap(&mut table, 2, 2);
    table.run(ms(1000));
    for (x, expected) in [(500.0, 0), (0.0, 16)] {
        table.puck(0).at = Point::new(x, 0.0);
        table.run_each(ms(2500), |table| {
            table.world().edit_ground::<Sand>(Point::ORIGIN, 1.0, &POUR).unwrap()
        });
        assert_eq!(chunks(&mut table, 0), expected);
    }
    table.assert_exact();
}

#[test]
fn a_step_that_reads_beyond_its_reach_is_corrected() {
    for (looks_ahead, is_corrected) in [(1.0, false), (300.0, true)] {
        let mut table = Table::new(sandy_rules().grid(16.0, 1), clean_link(), 1, 1);
        table.world().edit_ground::<Sand>(Point::new(looks_ahead.into(), 0.0), 2.0, &POUR).unwrap();
        let probe = table.world().spawn(Probe { looks_ahead, ..Probe::default() });
        table.run(ms(3000));
        assert!(table.world().get::<Probe>(probe).unwrap().sum > 100);
        assert_eq!(table.session.client(0).stats().corrections > 0, is_corrected);
        let events = std::iter::from_fn(|| table.session.server_mut().poll_event());
        let named = events.filter(|it| matches!(it, wakeline::ServerEvent::Overreached { component, .. } if component.ends_with("Probe")));
        assert_eq!(named.count(), usize::from(is_corrected));
        table.assert_exact();
    }
}

#[test]
fn an_actor_that_is_put_elsewhere_stays_exact_and_its_step_is_not_blamed() {
    let mut table = Table::new(sandy_rules().grid(16.0, 1), clean_link(), 1, 1);
    let probe = table.world().spawn(Probe { looks_ahead: 1.0, ..Probe::default() });
    // At each tick of a frame in turn.
    for x in [200.0, 0.0, 400.0, 0.0, 600.0, 0.0] {
        table.run(ms(500));
        table.tick();
        table.world().get_mut::<Probe>(probe).unwrap().at = Point::new(x, 0.0);
    }
    table.run(ms(500));
    assert!(table.session.server().stats().overreaches > 0);
    let mut events = std::iter::from_fn(|| table.session.server_mut().poll_event());
    assert!(!events.any(|it| matches!(it, wakeline::ServerEvent::Overreached { .. })));
    table.assert_exact();
}

#[test]
fn an_edit_shows_at_once_and_stays_or_is_rolled_back() {
    for is_refused in [false, true] {
        let mut table = Table::new(sandy_rules().grid(16.0, 1), Link::new(ms(300)), 1, 1);
        let at = table.drawn(0);
        if is_refused {
            table.world().spawn(Rock(at));
        }
        table.inputs[0].buttons.tap(Button::FIRE);
        let mut shown = Vec::new();
        table.tick();
        table.run_each(ms(1000), |table| {
            shown.push(height(table.session.client_mut(0).view().ground().at(at)))
        });
        assert_eq!(shown[0], 1);
        shown.dedup();
        assert_eq!(shown, if is_refused { &[1, 0][..] } else { &[1] });
        assert_eq!(table.world().ground::<Sand>().get(chunk_of(at)).is_none(), is_refused);
        table.assert_exact();
    }
}

#[test]
fn ground_that_differs_is_caught_and_healed() {
    use std::sync::atomic::{AtomicU8, Ordering};

    #[derive(wakeline::Wire, Clone, Default)]
    struct Fickle(u8);
    impl wakeline::ground::Ground for Fickle {
        type Edit = ();

        fn apply(&mut self, (): &(), _: &wakeline::ground::Site) -> bool {
            static CALLS: AtomicU8 = AtomicU8::new(0);
            self.0 = CALLS.fetch_add(1, Ordering::Relaxed);
            true
        }
    }
    let mut table =
        Table::new(rules().grid(16.0, 1).ground::<Fickle>(4.0, 2.0), clean_link(), 1, 1);
    table.world().edit_ground::<Fickle>(Point::new(2.0, 2.0), 0.0, &()).unwrap();
    table.run(ms(5000));
    assert!(table.session.audit().mismatches > 0);
    let client = table.session.client_mut(0);
    assert_eq!(client.poll_mismatch().unwrap().element, "the ground at chunk (0, 0)");
    assert_eq!(
        (
            client.stats().desyncs,
            client.confirmed().ground::<Fickle>().at(Point::ORIGIN).unwrap().0
        ),
        (1, 0)
    );
}

#[test]
fn bad_layouts_and_edits_are_refused() {
    for (chunk, reach) in [(5.0, 1.0), (8.0, 12.0), (f32::NAN, 1.0), (4.0, f32::NAN)] {
        let error =
            Simulation::new(rules().grid(16.0, 1).ground::<Sand>(chunk, reach), 0).unwrap_err();
        assert!(error.to_string().contains("the ground"));
    }
    let mut game = Simulation::new(sandy_rules(), 0).unwrap();
    let mut edit = |radius| game.world_mut().edit_ground::<Sand>(Point::ORIGIN, radius, &POUR);
    assert_eq!(edit(f32::INFINITY), Err(EditError::TooLarge));
    assert_eq!((0..5000).position(|_| edit(0.0) == Err(EditError::TooMany)), Some(4096));
}

#[test]
fn a_chunk_cannot_outgrow_its_limit_nor_a_server_fill_a_clients_memory() {
    #[derive(wakeline::Wire, Clone, Default)]
    struct Bloat(String);
    impl wakeline::ground::Ground for Bloat {
        type Edit = ();

        fn apply(&mut self, (): &(), _: &wakeline::ground::Site) -> bool {
            self.0 += &"a".repeat(1_000_000);
            true
        }
    }
    let mut table = Table::new(rules().ground::<Bloat>(4.0, 2.0), clean_link(), 1, 1);
    (0..2)
        .for_each(|_| table.world().edit_ground::<Bloat>(Point::new(2.0, 2.0), 0.0, &()).unwrap());
    table.run(ms(1500));
    assert_eq!(table.world().ground::<Bloat>().at(Point::ORIGIN).unwrap().0.len(), 1_000_000);
    table.assert_exact();
    for row in 1..=6 {
        table
            .world()
            .edit_ground::<Bloat>(Point::new(2.0, f64::from(row) * 40.0 + 2.0), 12.0, &())
            .unwrap();
    }
    table.run(ms(300));
    assert_eq!(table.session.client(0).ended(), Some(&wakeline::Disconnect::Unreadable));
}
