//! Ships that fly in all three dimensions, and roll with their turrets.

use std::f32::consts::FRAC_1_SQRT_2;

use proptest::prelude::*;
use wakeline::{
    Location, Owner, Point, Point3, Rotation, Rules, Simulation, Step, Wire,
    wire::{self, BitReader, BitWriter},
};

use crate::party::Party;

type Thrust = [f32; 3];

#[derive(Wire, Clone, Default)]
struct Ship {
    #[wire(position)]
    at: Point3,
    attitude: [f32; 4],
}

#[derive(Wire, Clone)]
struct Rock(#[wire(position)] Point3);

#[derive(Wire, Clone, Debug, PartialEq)]
struct Hail;

fn open_space() -> Rules<Thrust> {
    Rules::new("space", 1)
        .grid(50.0, 1)
        .attaching()
        .component(|ship: &mut Ship, step: &Step<Thrust>| {
            ship.at += step.input().map(|axis| axis.clamp(-60.0, 60.0) * step.dt())
        })
        .rotation(
            |ship: &Ship| Rotation::from_quaternion(ship.attitude),
            |ship, to| ship.attitude = to.quaternion(),
        )
        .container::<Rock>()
        .message::<Hail>()
        .on_join(|world, player| {
            world.spawn_for(player, Ship { at: Point3::new(25.0, 25.0, 25.0), ..Ship::default() })
        })
}

fn rules() -> Rules<Thrust> {
    open_space().layers(50.0, 1)
}

#[test]
fn with_layers_a_view_ends_above_and_below_and_follows_a_climb() {
    let heights = [-75.0, -25.0, 75.0, 125.0, 275.0];
    for (rules, at_first, at_last) in [
        (open_space(), [true; 5], [true; 5]),
        (rules(), [false, true, true, false, false], [false, false, false, false, true]),
        (
            open_space().layers(100.0, 0),
            [false, false, true, false, false],
            [false, false, false, false, true],
        ),
    ] {
        let mut party = Party::new(rules, 1);
        let rocks = heights.map(|z| party.world().spawn(Rock(Point3::new(20.0, 20.0, z))));
        party.run(300);
        assert_eq!(rocks.map(|it| party.sees(0, it)), at_first);
        party.inputs[0] = [0.0, 0.0, 50.0];
        let me = party.actor(0);
        party.watch(5000, |party| assert!(party.sees(0, me)));
        assert_eq!(rocks.map(|it| party.sees(0, it)), at_last);
        assert_eq!(party.client(0).cells().count(), 9);
        party.assert_exact();
    }
}

#[test]
fn a_cell_wakes_and_sleeps_once_for_all_its_layers() {
    let rules = rules()
        .resource(<[u32; 2]>::default)
        .on_cell_wake(|world, _| world.resource_mut::<[u32; 2]>()[0] += 1)
        .on_cell_sleep(|world, _| world.resource_mut::<[u32; 2]>()[1] += 1);
    let mut party = Party::new(rules, 1);
    party.inputs[0] = [0.0, 0.0, 60.0];
    party.run(5000);
    assert_eq!(party.world().resource::<[u32; 2]>(), &[9, 0]);
    party.session.leave(0);
    party.run(500);
    assert_eq!(party.world().resource::<[u32; 2]>(), &[9, 9]);
}

#[test]
fn a_push_upward_is_smoothed_and_a_leap_is_not() {
    let mut party = Party::new(open_space(), 1);
    let me = party.actor(0);
    for (rise, is_smooth) in [(8.0, true), (30.0, false)] {
        let (mut last, mut largest) = (party.shown::<Ship>(0, me).unwrap().at, 0.0_f32);
        party.world().get_mut::<Ship>(me).unwrap().at += [0.0, 0.0, rise];
        party.watch(1000, |party| {
            let at = party.shown::<Ship>(0, me).unwrap().at;
            largest = largest.max(std::mem::replace(&mut last, at).distance(at));
        });
        assert!(if is_smooth { largest < rise / 5.0 } else { largest == rise }, "{largest}");
        assert_eq!(last, party.world().get::<Ship>(me).unwrap().at);
    }
}

#[test]
fn height_counts_in_pairs_searches_and_messages() {
    let mut party = Party::new(rules(), 2);
    let [low, high] = [0, 1].map(|it| party.actor(it));
    let world = party.world();
    world.get_mut::<Ship>(high).unwrap().at += [3.0, 0.0, 4.0];
    assert!(world.pairs::<Ship>(4.9).is_empty());
    let pair = world.pairs::<Ship>(5.0)[0];
    assert_eq!((pair.a, pair.b, pair.offset, pair.rise), (low, high, [3.0, 0.0], 4.0));
    let here = world.locate(low).unwrap();
    assert_eq!(world.around::<Ship>(here, 4.0), [low]);
    assert_eq!(world.near::<Ship>(here.at.flat(), 4.0), [low, high]);
    world.send_near(low, 4.0, Owner::Included, &Hail).unwrap();
    party.run(300);
    assert_eq!([0, 1].map(|it| party.client(it).take_messages::<Hail>().len()), [1, 0]);
}

#[test]
fn a_turret_rolls_with_its_ship() {
    let mut game = Simulation::new(rules(), 0).unwrap();
    let world = game.world_mut();
    let ship = world.spawn(Ship { at: Point3::new(1e6, 0.0, -1e6), ..Ship::default() });
    let turret = world.spawn(Rock(Point3::new(1e6 + 1.0, 2.0, -1e6)));
    world.attach(turret, ship).unwrap();
    assert_eq!(world.get::<Rock>(turret).unwrap().0, Point3::new(1.0, 2.0, 0.0));

    world.get_mut::<Ship>(ship).unwrap().attitude = [FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2];
    let above = Point3::new(1e6 + 1.0, 0.0, -1e6 + 2.0);
    assert_eq!(world.locate(turret).unwrap().at, above);
    assert_eq!(world.around::<Rock>(Location::new(above, None), 0.1), [turret]);
    world.destroy(ship);
    assert_eq!(world.get::<Rock>(turret).unwrap().0, above);
}

#[test]
fn layers_that_cannot_work_are_refused() {
    #[derive(Wire, Clone)]
    struct Flat(#[wire(position)] Point);

    let plain = || Rules::<Thrust>::new("any", 1);
    for (rules, advice) in [
        (plain().container::<Rock>().layers(10.0, 1), "need a `grid`"),
        (rules().layers(f32::NAN, 1), "from 1 m to 1,000 km high"),
        (rules().layers(10.0, 9), "from 0 to 8"),
        (plain().grid(9.0, 1).container::<Flat>().layers(10.0, 1), "is a `Point3`"),
        (rules().rotation(|_: &Flat| Rotation::IDENTITY, |_, _| {}), "a `rotation` must come from"),
    ] {
        let error = Simulation::new(rules, 0).unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
}

fn points() -> impl Strategy<Value = Point3> {
    let axis = || prop_oneof![-100.0..100.0, -2e9..2e9];
    [axis(), axis(), axis()].prop_map(|[x, y, z]| Point3::new(x, y, z))
}

proptest! {
    #[test]
    fn a_point_survives_the_wire_whole_and_as_a_delta(point in points(), base in points()) {
        prop_assert_eq!(wire::from_bytes(&wire::to_bytes(&point)), Ok(point));
        prop_assert_eq!(wire::Value::of(&point).unwrap().to(), Some(point));
        let (mut writer, mut read) = (BitWriter::new(), base);
        point.encode_delta(&base, &mut writer);
        read.decode_delta(&mut BitReader::new(writer.finish())).unwrap();
        prop_assert_eq!(read, point);
    }

    #[test]
    fn no_bytes_give_a_point_beyond_the_limit(flat in points(), height: i64) {
        let read = wire::from_bytes::<Point3>(&wire::to_bytes(&(flat.flat(), height)));
        prop_assert_eq!(read.is_ok(), height.unsigned_abs() as f64 <= Point::LIMIT * 1024.0);
    }

    #[test]
    fn rotations_compose_and_undo(turns in [[-1.0_f32..1.0, -1.0..1.0, -1.0..1.0, -1.0..1.0], [-1.0..1.0, -1.0..1.0, -1.0..1.0, -1.0..1.0]], heading in -3.0_f32..3.0) {
        let ([outer, inner], offset) = (turns.map(Rotation::from_quaternion), [1.0, -2.0, 3.0]);
        let is_close = |a: [f32; 3], b: [f32; 3]| (0..3).all(|it| (a[it] - b[it]).abs() < 1e-4);
        prop_assert!(is_close((outer * inner).rotate(offset), outer.rotate(inner.rotate(offset))));
        prop_assert!(is_close(outer.inverse().rotate(outer.rotate(offset)), offset));
        prop_assert!((Rotation::from_heading(heading).heading() - heading).abs() < 1e-5);
    }
}
