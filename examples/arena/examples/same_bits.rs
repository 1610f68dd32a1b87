//! One scripted match, and a heap of bodies thrown into the same level. Both must end in the same state on every
//! platform. `.ci/targets` runs it on three.
//!
//! If it fails after a change to the rules or to rapier's version, take the new hashes.

use arena::{level::level, rounds::Score, rules};
use wakeline::{Point3, Rules, Simulation, Step};
use wakeline_rapier::{Body, Build, Shape, collide};

const HASHES: [u64; 2] = [0xeb6a_9ed6_1a1f_793d, 0x5f60_ef5f_a94b_ab90];

fn main() {
    let mut game = Simulation::new(rules(4), 5).unwrap();
    (0..3600).for_each(|_| game.tick());
    assert!(game.world().global::<Score>().kills.iter().all(|&kills| kills > 0));

    let rules = Rules::new("heap", 1).fixed(level()).interact(collide);
    let mut heap =
        Simulation::new(rules.component(|it: &mut Body, step: &Step<()>| it.advance(step)), 5)
            .unwrap();
    let shapes = [
        Shape::Ball { radius: 0.4 },
        Shape::Cuboid { half_size: [0.3, 0.4, 0.5] },
        Shape::Capsule { radius: 0.25, half_length: 0.4 },
    ];
    for (index, shape) in (0..18).zip(shapes.into_iter().cycle()) {
        let mut body =
            Body::new(Build::new(shape), Point3::new(-6.0, 0.0, f64::from(index) * 1.4 + 3.0))
                .unwrap();
        body.spin = [(); 3].map(|()| heap.world_mut().random().between(-3.0..3.0));
        heap.world_mut().spawn(body);
    }
    (0..480).for_each(|_| heap.tick());

    let hashes = [game.world().state_hash(), heap.world().state_hash()];
    println!("{hashes:#018x?}");
    assert_eq!(hashes, HASHES);
}
