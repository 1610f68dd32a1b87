//! What a client's bytes were for.

use std::collections::BTreeMap;

use wakeline::{Point, Traffic};

use crate::game::*;

fn by_type(table: &Table) -> BTreeMap<String, Traffic> {
    table.session.client(0).traffic_by_type().into_iter().collect()
}

/// The types that have taken any bits while something was done.
fn cost_of(table: &mut Table, act: impl FnOnce(&mut Table)) -> BTreeMap<String, u64> {
    let before = by_type(table);
    act(table);
    table.run(ms(1000));
    let grown = by_type(table).into_iter().map(|(name, bits)| {
        let more = bits.total() - before[&name].total();
        (name, more)
    });
    grown.filter(|(_, bits)| *bits > 0).collect()
}

#[test]
fn each_input_element_and_message_is_charged_for_its_own_bits() {
    let mut table = Table::new(rules(), clean_link(), 2, 1);
    let (player, other) = (table.player(0), table.actor(1));

    let steering = cost_of(&mut table, |table| table.inputs[1] = stick(1.0, 0.0));
    assert!(steering.keys().eq(["Controls"]), "{steering:?}");

    let shouting = cost_of(&mut table, |table| table.world().send_to(player, &Shout(7)).unwrap());
    let shout_bits = 8 * wakeline::wire::to_bytes(&Shout(7)).len() as u64;
    assert_eq!(shouting, [("Shout".into(), shout_bits)].into());

    let loading = cost_of(&mut table, |table| _ = table.world().insert(other, Cargo(vec![1; 100])));
    assert!(loading.keys().eq(["Cargo"]) && (800..880).contains(&loading["Cargo"]), "{loading:?}");
    assert_eq!(by_type(&table)["Cargo"].corrections, loading["Cargo"]);

    // Each element that an actor lacks takes one bit to say so.
    let arrival = cost_of(&mut table, |table| _ = table.world().spawn(Rock(Point::new(3.0, 9.0))));
    assert!(arrival["Rock"] > 20 && arrival["Cargo"] == 1, "{arrival:?}");

    let sum = |count: fn(&Traffic) -> u64| by_type(&table).values().map(count).sum::<u64>();
    let all = table.session.client(0).stats().traffic;
    assert_eq!((sum(|it| it.inputs), sum(|it| it.corrections)), (all.inputs, all.corrections));
    assert!(sum(Traffic::total) < all.total());
}
