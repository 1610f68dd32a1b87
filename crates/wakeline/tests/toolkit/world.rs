//! Actors, tags and queries in a world with no rules.

use std::collections::BTreeMap;

use proptest::{prelude::*, sample::Index};
use wakeline::{ActorId, World};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    struct Tag: u64 { const PLAYER = 1; const LOCAL = 2; const DOCK = 1 << 63; }
}

const TAGS: [Tag; 3] = [Tag::PLAYER, Tag::LOCAL, Tag::DOCK];

#[derive(Clone, Copy, Debug, PartialEq)]
struct Part<const KIND: usize>(u8);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Model {
    parts: [Option<u8>; 3],
    tags: Tag,
}

#[derive(Clone, Debug)]
enum Op {
    Spawn,
    Destroy(Index),
    Set(Index, usize, Option<u8>),
    Retag(Index, Tag, Tag),
    AddFirstToSecond,
    AddAllToThird,
}

fn tags() -> impl Strategy<Value = Tag> {
    prop::sample::subsequence(&TAGS[..], 0..=3).prop_map(Tag::from_iter)
}

fn op() -> impl Strategy<Value = Op> {
    prop_oneof![
        2 => Just(Op::Spawn),
        1 => any::<Index>().prop_map(Op::Destroy),
        10 => (any::<Index>(), 0..3_usize, prop::option::weighted(0.8, any::<u8>())).prop_map(|(actor, kind, value)| Op::Set(actor, kind, value)),
        3 => (any::<Index>(), tags(), tags()).prop_map(|(actor, on, off)| Op::Retag(actor, on, off)),
        2 => Just(Op::AddFirstToSecond),
        2 => Just(Op::AddAllToThird),
    ]
}

fn set<const KIND: usize>(world: &mut World, actor: ActorId, value: Option<u8>) -> Option<u8> {
    match value {
        Some(value) => world.insert(actor, Part::<KIND>(value)),
        None => world.remove(actor),
    }
    .map(|part| part.0)
}

fn sorted(actors: impl Iterator<Item = ActorId>) -> Vec<ActorId> {
    let mut actors: Vec<_> = actors.collect();
    actors.sort();
    actors
}

proptest! {
    #[test]
    fn it_agrees_with_a_plain_map(steps in prop::collection::vec((op(), tags()), 0..150)) {
        let mut world = World::new();
        let mut ever = vec![world.spawn_empty()];
        let mut model = BTreeMap::from([(ever[0], Model::default())]);
        for (op, wanted) in steps {
            match op {
                Op::Spawn => {
                    ever.push(world.spawn_empty());
                    prop_assert!(model.insert(ever[ever.len() - 1], Model::default()).is_none());
                }
                Op::Destroy(actor) => prop_assert_eq!(world.destroy(*actor.get(&ever)), model.remove(actor.get(&ever)).is_some()),
                Op::Set(actor, kind, value) => {
                    let old = model.get_mut(actor.get(&ever)).and_then(|it| std::mem::replace(&mut it.parts[kind], value));
                    prop_assert_eq!([set::<0>, set::<1>, set::<2>][kind](&mut world, *actor.get(&ever), value), old);
                }
                Op::Retag(actor, on, off) => {
                    world.tag(*actor.get(&ever), on);
                    world.untag(*actor.get(&ever), off);
                    model.entry(*actor.get(&ever)).and_modify(|it| it.tags = (it.tags | on) - off);
                }
                Op::AddFirstToSecond => {
                    world.query_mut::<(&Part<0>, &mut Part<1>)>().for_each(|(_, (a, b))| b.0 = b.0.wrapping_add(a.0));
                    for it in model.values_mut() {
                        if let [Some(a), Some(b), _] = &mut it.parts { *b = b.wrapping_add(*a) }
                    }
                }
                Op::AddAllToThird => {
                    world.query_mut::<(&mut Part<2>, &Part<1>, &Part<0>)>().for_each(|(_, (c, b, a))| c.0 ^= a.0.wrapping_sub(b.0));
                    for it in model.values_mut() {
                        if let [Some(a), Some(b), Some(c)] = &mut it.parts { *c ^= a.wrapping_sub(*b) }
                    }
                }
            }
            for &actor in &ever {
                let parts = [world.get::<Part<0>>(actor).map(|it| it.0), world.get::<Part<1>>(actor).map(|it| it.0), world.get::<Part<2>>(actor).map(|it| it.0)];
                prop_assert_eq!(Model { parts, tags: world.tags(actor) }, model.get(&actor).copied().unwrap_or_default());
            }
            let those = |test: &dyn Fn(&Model) -> bool| sorted(model.iter().filter(|(_, it)| test(it)).map(|(&actor, _)| actor));
            prop_assert_eq!(sorted(world.actors()), those(&|_| true));
            prop_assert_eq!(sorted(world.with_all(wanted)), those(&|it| it.tags.contains(wanted)));
            prop_assert_eq!(sorted(world.with_any(wanted)), those(&|it| it.tags.intersects(wanted)));
            let both = world.query::<(&Part<2>, &Part<0>)>().map(|(actor, _)| actor);
            prop_assert_eq!(sorted(both), those(&|it| it.parts[0].and(it.parts[2]).is_some()));
        }
    }
}

#[test]
fn a_remote_player_is_not_the_local_one() {
    let mut world = World::new();
    let remote = world.spawn_empty();
    world.tag(remote, Tag::PLAYER);
    assert!(world.has_any(remote, Tag::PLAYER | Tag::LOCAL));
    assert!(!world.has_all(remote, Tag::PLAYER | Tag::LOCAL));
}

#[test]
fn a_loop_may_create_and_destroy() {
    let mut world = World::new();
    let first: Vec<_> = (0..4).map(|index| world.spawn(Part::<0>(index))).collect();
    let mut visited = Vec::new();
    for actor in world.actors_with::<Part<0>>() {
        visited.extend(world.get::<Part<0>>(actor).map(|part| part.0));
        world.destroy(first[2]);
        world.spawn(Part::<0>(9));
    }
    assert_eq!((visited, world.len()), (vec![0, 1, 3], 7));
}

#[test]
fn several_actors_change_at_once_only_if_they_differ() {
    let mut world = World::new();
    let (a, b) = (world.spawn(Part::<0>(1)), world.spawn(Part::<0>(2)));
    let [first, second] = world.get_many_mut::<Part<0>, 2>([a, b]).unwrap();
    std::mem::swap(first, second);
    assert_eq!(world.get(a), Some(&Part::<0>(2)));
    assert!(world.get_many_mut::<Part<0>, 2>([a, a]).is_none());
}

#[test]
#[should_panic(expected = "names one type twice")]
fn a_query_cannot_alias() {
    let mut world = World::new();
    world.spawn(Part::<0>(1));
    world.query_mut::<(&mut Part<0>, &Part<0>)>().count();
}
