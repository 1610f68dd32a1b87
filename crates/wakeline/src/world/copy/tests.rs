//! Changes and copies several worlds at random, and checks each shortcut against a look at every actor.

use std::collections::BTreeMap;

use proptest::prelude::*;

use crate::{
    ids::NetId,
    world::locator::{Extras, Locator},
    world::{ActorId, Column, Dirty, World},
};

const RESTING: usize = 60;

#[derive(Clone, Debug)]
enum Op {
    Change { world: usize, actor: usize, how: u8 },
    Copy { to: usize, from: usize },
    Rebase,
}

fn op() -> impl Strategy<Value = Op> {
    prop_oneof![
        6 => (0..4_usize, 0..RESTING, 0..12_u8).prop_map(|(world, actor, how)| Op::Change { world, actor, how }),
        3 => (1..4_usize, 0..4_usize).prop_map(|(to, from)| Op::Copy { to, from }),
        1 => Just(Op::Rebase),
    ]
}

fn empty() -> World {
    let locator = Locator::new(None, 1.0, std::iter::empty(), Extras::default());
    let mut world = World::networked(u64::MAX, 0, locator.into(), false);
    let mut component = Column::<u32>::new(true, false);
    component.awake = Some(Default::default());
    world.add_column(component);
    world.add_column(Column::<u8>::new(true, false));
    world
}

fn change(world: &mut World, actor: usize, how: u8, value: u32) {
    let Some(actor) = world.actors().nth(actor) else { return };
    match how {
        0 => _ = world.spawn(value),
        1 => _ = world.destroy(actor),
        2 => _ = world.insert(actor, value),
        3 => _ = world.insert(actor, value as u8),
        4 => _ = world.remove::<u8>(actor),
        5 => world.set_tag_bits(actor, u64::from(value % 8)),
        6 => world.set_asleep(actor, !world.is_asleep(actor)),
        7 => world.set_updating(actor, value.is_multiple_of(2)),
        8 => _ = world.reserve(),
        9 => {
            world.retire(actor);
            world.release(actor);
        }
        10 => {
            let (handle, net_id) = (world.reserve(), NetId::provisional(value.into()));
            world.promise(net_id, handle);
            world.spawn_as(net_id);
        }
        _ => world.query_mut::<(&mut u32, &u8)>().for_each(|(_, (wide, _))| *wide = value),
    }
}

fn state_of(world: &World, actor: ActorId) -> String {
    let net_id = world.net_id(actor);
    assert_eq!(net_id.and_then(|id| world.resolve(id)), Some(actor));
    let elements = (world.get::<u32>(actor), world.get::<u8>(actor));
    format!(
        "{actor:?} {net_id:?} {elements:?} {} {}",
        world.tag_bits(actor),
        world.is_asleep(actor)
    )
}

/// All that a game can see of a world, with its orders, and the handle that it would give out next.
fn all_of(world: &World) -> String {
    let actors = Vec::from_iter(world.actors().map(|actor| state_of(world, actor)));
    let tagged =
        Vec::from_iter(world.tagged.iter().map(|it| it.actors()).filter(|it| !it.is_empty()));
    let (wide, narrow) = (Vec::from_iter(world.iter::<u32>()), Vec::from_iter(world.iter::<u8>()));
    let (awake, next) = (Vec::from_iter(world.awake::<u32>()), world.clone().reserve());
    let named = (0..200).filter_map(|id| world.resolve(NetId::provisional(id))).count();
    format!("{actors:?} {tagged:?} {wide:?} {narrow:?} {awake:?} {next:?} {named}")
}

fn by_slot(world: &World) -> BTreeMap<usize, String> {
    world.actors().map(|actor| (actor.slot(), state_of(world, actor))).collect()
}

fn filled() -> [World; 4] {
    let mut worlds = [(); 4].map(|()| empty());
    for value in 0..RESTING as u32 {
        let actor = worlds[0].spawn(value);
        worlds[0].set_tag_bits(actor, (value % 4).into());
        worlds[0].set_asleep(actor, value % 3 != 0);
        if value % 5 != 0 {
            worlds[0].insert(actor, value as u8);
        }
    }
    let [base, a, b, c] = &mut worlds;
    base.rebase(&mut [a, b, c]);
    [a, b, c].into_iter().for_each(|copy| copy.copy_from(base));
    worlds
}

proptest! {
    #[test]
    fn shortcuts_agree_with_whole_copies_and_comparisons(ops in prop::collection::vec(op(), 0..120)) {
        let mut worlds = filled();
        let mut at_rebase = by_slot(&worlds[0]);
        for (value, op) in (1..).zip(ops) {
            match op {
                Op::Change { world, actor, how } => change(&mut worlds[world], actor, how, value),
                Op::Copy { to, from } => {
                    let Ok([to, from]) = worlds.get_disjoint_mut([to, from]) else { continue };
                    let missing = Vec::from_iter(from.actors().filter(|&it| !to.contains(it)));
                    prop_assert_eq!(from.actors_missing_from(to), missing);
                    let unlike = Vec::from_iter(from.unlike::<u32>(to).map(|(actor, ..)| actor));
                    for (actor, value) in from.iter::<u32>() {
                        prop_assert!(to.get::<u32>(actor).is_none_or(|it| it == value) || unlike.contains(&actor));
                    }
                    to.copy_from(from);
                    prop_assert_eq!(all_of(to), all_of(from));
                }
                Op::Rebase => {
                    let [base, a, b, c] = &mut worlds;
                    let (mut marked, now) = (Dirty::default(), by_slot(base));
                    marked.clean(usize::MAX);
                    base.mark_changed_slots(&mut marked);
                    for slot in (0..base.slots()).filter(|slot| now.get(slot) != at_rebase.get(slot)) {
                        prop_assert!(marked.rows().is_none_or(|mut rows| rows.any(|it| it == slot)));
                    }
                    base.rebase(&mut [a, b, c]);
                    at_rebase = now;
                }
            }
        }
    }
}

#[test]
fn one_write_leaves_one_element_to_look_at() {
    let [mut base, copy, ..] = filled();
    change(&mut base, 7, 2, 1000);
    assert_eq!(
        Vec::from_iter(base.unlike::<u32>(&copy).map(|(_, new, old)| (*new, *old))),
        [(1000, 7)]
    );
    assert_eq!(base.unlike::<u8>(&copy).count(), 0);
}
