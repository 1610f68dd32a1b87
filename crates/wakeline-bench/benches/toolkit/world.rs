//! The world beside `hecs`. Each actor has two elements.

use divan::{Bencher, black_box};

use crate::{ITEMS, Position, Velocity, shuffled};

#[inline]
fn spawn(world: &mut wakeline::World) -> wakeline::ActorId {
    let actor = world.spawn(Position::START);
    world.insert(actor, Velocity::STEADY);
    actor
}

fn ours() -> (wakeline::World, Vec<wakeline::ActorId>) {
    let mut world = wakeline::World::new();
    let actors = shuffled((0..ITEMS).map(|_| spawn(&mut world)).collect());
    (world, actors)
}

fn theirs() -> (hecs::World, Vec<hecs::Entity>) {
    let mut world = hecs::World::new();
    let entities =
        shuffled((0..ITEMS).map(|_| world.spawn((Position::START, Velocity::STEADY))).collect());
    (world, entities)
}

/// Two rows that each run a closure on a world that is already full.
macro_rules! on_a_full_world {
    ($name:ident, $ours:expr, $theirs:expr) => {
        mod $name {
            use super::*;

            #[divan::bench]
            fn wakeline(bencher: Bencher) {
                run(bencher, ours(), $ours);
            }

            #[divan::bench]
            fn hecs(bencher: Bencher) {
                run(bencher, theirs(), $theirs);
            }
        }
    };
}

fn run<W, Id>(bencher: Bencher, (mut world, ids): (W, Vec<Id>), work: impl Fn(&mut W, &[Id])) {
    bencher.bench_local(|| work(black_box(&mut world), &ids));
}

on_a_full_world!(
    iterate_one,
    |world, _| world.iter_mut::<Position>().for_each(|(_, at)| at.advance(&Velocity::STEADY)),
    |world, _| world
        .query_mut::<&mut Position>()
        .into_iter()
        .for_each(|at| at.advance(&Velocity::STEADY))
);

on_a_full_world!(
    iterate_two,
    |world, _| world
        .query_mut::<(&mut Position, &Velocity)>()
        .for_each(|(_, (at, by))| at.advance(by)),
    |world, _| world
        .query_mut::<(&mut Position, &Velocity)>()
        .into_iter()
        .for_each(|(at, by)| at.advance(by))
);

on_a_full_world!(
    read_two,
    |world, _| _ = black_box(
        world.query::<(&Position, &Velocity)>().map(|(_, (at, by))| at.0[0] * by.0[0]).sum::<f32>()
    ),
    |world, _| _ = black_box(
        world
            .query::<(&Position, &Velocity)>()
            .iter()
            .map(|(at, by)| at.0[0] * by.0[0])
            .sum::<f32>()
    )
);

// `query_one_mut` is the quickest way that hecs has to reach one entity.
on_a_full_world!(
    look_up,
    |world, ids| ids
        .iter()
        .for_each(|&id| _ = black_box(world.get::<Position>(id).map(|at| at.0[0]))),
    |world, ids| ids
        .iter()
        .for_each(|&id| _ = black_box(world.query_one_mut::<&Position>(id).ok().map(|at| at.0[0])))
);

mod insert {
    use super::*;

    #[divan::bench]
    fn wakeline(bencher: Bencher) {
        bencher
            .with_inputs(::wakeline::World::new)
            .bench_local_refs(|world| (0..ITEMS).for_each(|_| _ = black_box(spawn(world))));
    }

    #[divan::bench]
    fn hecs(bencher: Bencher) {
        bencher.with_inputs(::hecs::World::new).bench_local_refs(|world| {
            (0..ITEMS)
                .for_each(|_| _ = black_box(world.spawn((Position::START, Velocity::STEADY))));
        });
    }
}

mod remove {
    use super::*;

    #[divan::bench]
    fn wakeline(bencher: Bencher) {
        bencher.with_inputs(ours).bench_local_refs(|(world, ids)| {
            ids.iter().for_each(|&id| _ = black_box(world.destroy(id)))
        });
    }

    #[divan::bench]
    fn hecs(bencher: Bencher) {
        bencher.with_inputs(theirs).bench_local_refs(|(world, ids)| {
            ids.iter().for_each(|&id| _ = black_box(world.despawn(id)))
        });
    }
}
