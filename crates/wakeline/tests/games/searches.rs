//! Searches agree with looking at every actor, whatever has been moved, attached or destroyed since the last.

use proptest::prelude::*;
use wakeline::{
    ActorId, Instance, Point, Point3, Referee, Rotation, Rules, Simulation, Step, Wire,
};

#[derive(Wire, Clone)]
struct Cart {
    #[wire(position)]
    at: Point3,
    #[wire(angle = 6)]
    heading: f32,
}

/// With no height, it has a flat index while none of its kind rides or is in an instance.
#[derive(Wire, Clone)]
struct Raft(#[wire(position)] Point);

#[derive(Wire, Clone)]
struct Box3(#[wire(position)] Point3);

fn check<T: Wire + Clone + Send + Sync + 'static>(world: &mut Referee<()>, distance: f32) {
    let all = world.actors_with::<T>();
    let is_near = |world: &Referee<()>, a: ActorId, b: ActorId| {
        let [a, b] = [a, b].map(|it| world.locate(it).unwrap());
        let [x, y] = world.space().unwrap().offset(a.at.flat(), b.at.flat());
        let z = (b.at - a.at)[2];
        a.instance == b.instance && x * x + y * y + z * z <= distance * distance
    };
    let mut pairs = Vec::new();
    for (index, &a) in all.iter().enumerate() {
        let near = Vec::from_iter(all.iter().copied().filter(|&b| is_near(world, a, b)));
        let centre = world.locate(a).unwrap();
        assert_eq!(world.around::<T>(centre, distance), near);
        let later = near.into_iter().filter(|b| all[index + 1..].contains(b));
        pairs
            .extend(later.filter(|&b| !(world.is_asleep(a) && world.is_asleep(b))).map(|b| (a, b)));
    }
    assert_eq!(Vec::from_iter(world.pairs::<T>(distance).iter().map(|it| (it.a, it.b))), pairs);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn they_agree_with_looking_at_every_actor(steps in prop::collection::vec((0..18_u8, 0..99_usize, 0..99_usize), 0..200)) {
        let rules = Rules::new("yard", 1)
            .grid(16.0, 1)
            .wrap(3, 3)
            .attaching()
            .instances()
            .component(|cart: &mut Cart, step: &Step<()>| {
                cart.at += [1.5, 0.5, 0.25];
                cart.heading += 0.3;
                if step.random().chance(0.1) {
                    step.sleep();
                }
            })
            .rotation(|cart: &Cart| Rotation::from_heading(cart.heading), |cart, to| cart.heading = to.heading())
            .component(|raft: &mut Raft, step: &Step<()>| {
                raft.0 += [-1.0, 2.5];
                if step.random().chance(0.3) {
                    step.sleep();
                }
            })
            .container::<Box3>();
        let mut game = Simulation::new(rules, 0).unwrap();
        for (choice, one, other) in steps {
            let world = game.world_mut();
            let at = Point3::new((one % 40) as f64, (other % 40) as f64, (one % 7) as f64);
            let all = Vec::from_iter(world.actors());
            let (Some(&one), Some(&other), 3..) = (all.get(one % all.len().max(1)), all.get(other % all.len().max(1)), choice) else {
                match choice {
                    0 => world.spawn(Box3(at)),
                    1 => world.spawn(Raft(at.flat())),
                    _ => world.spawn(Cart { at, heading: 1.0 }),
                };
                continue;
            };
            match choice {
                3 | 11 => _ = world.attach(one, other),
                4 => _ = world.detach(one),
                5 => _ = world.destroy(one),
                6 => world.set_instance(one, (at.z() > 2.0).then_some(Instance(at.z() as u32 % 2))),
                7 => _ = world.get_mut::<Cart>(one).map(|cart| cart.heading += 1.234),
                8 => _ = world.get_mut::<Box3>(one).map(|it| it.0 = at),
                9 => world.wake(one),
                10 => game.tick(),
                12 => _ = world.get_mut::<Raft>(one).map(|it| it.0 = at.flat()),
                13 => {
                    for raft in world.actors_with::<Raft>() {
                        world.detach(raft);
                        world.set_instance(raft, None);
                    }
                }
                14 | 15 => check::<Raft>(world, 15.0),
                _ => {
                    check::<Cart>(world, 15.0);
                    check::<Box3>(world, 15.0);
                }
            }
        }
    }
}
