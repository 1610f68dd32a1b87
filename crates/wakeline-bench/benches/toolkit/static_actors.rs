//! What 100,000 static actors cost 1,000 active ones. They are spawned in between, the worst order for the cache.

use divan::{Bencher, black_box};
use wakeline::{Point, Rules, Simulation, Step, Stick, Wire};

const ACTIVE: usize = 1000;
const STATIC: [usize; 2] = [0, 100_000];

bitflags::bitflags! {
    struct Tag: u8 { const PLAYER = 1; const ADMIRAL = 2; const PROP = 4; }
}

#[derive(Wire, Clone, Default)]
struct Walker(#[wire(position)] Point);

#[derive(Wire, Clone, Default)]
struct Rock(#[wire(position)] Point);

fn walk(me: &mut Walker, step: &Step<Stick>) {
    me.0 += step.input().direction().map(|axis| axis * step.dt());
}

fn game(static_actors: usize) -> Simulation<Stick> {
    let rules = Rules::new("static", 1).tags(Tag::empty()).component(walk).container::<Rock>();
    let mut game = Simulation::new(rules, 0).expect("the rules are valid");
    let world = game.world_mut();
    let mut walkers = Vec::new();
    for index in 0..ACTIVE {
        walkers.push(world.spawn(Walker::default()));
        world.tag(
            walkers[index],
            if index % 100 == 0 { Tag::PLAYER | Tag::ADMIRAL } else { Tag::PLAYER },
        );
        for _ in 0..static_actors / ACTIVE {
            let rock = world.spawn(Rock::default());
            world.tag(rock, Tag::PROP);
        }
    }
    crate::shuffled(walkers)
        .into_iter()
        .for_each(|walker| world.set_input(walker, Stick::new(1.0, 0.5)));
    game.tick();
    game
}

#[divan::bench(args = STATIC)]
fn update_1000_active(bencher: Bencher, static_actors: usize) {
    let mut game = game(static_actors);
    bencher.bench_local(|| black_box(&mut game).tick());
}

#[divan::bench(args = STATIC)]
fn find_10_tagged(bencher: Bencher, static_actors: usize) {
    let game = game(static_actors);
    assert_eq!(game.world().with_all(Tag::PLAYER | Tag::ADMIRAL).count(), 10);
    bencher.bench_local(|| {
        black_box(&game)
            .world()
            .with_all(Tag::PLAYER | Tag::ADMIRAL)
            .for_each(|actor| _ = black_box(actor))
    });
}
