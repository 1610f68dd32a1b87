//! The arena: a keep in the middle, a gallery along each side, and cover between. Half of it is the other half turned.

use wakeline::{Point3, Rotation, math};
use wakeline_rapier::{Level, Shape, Solid};

/// Those of one half.
const SPAWNS: [[f64; 3]; 6] = [
    [-29.0, 0.0, 0.0],
    [-29.0, -15.0, 0.0],
    [-28.0, 16.0, 0.0],
    [-18.0, -17.0, 0.0],
    [-8.0, 17.5, 3.0],
    [-17.0, 6.0, 0.0],
];

/// A box on the floor, from one corner to the other.
fn block([west, south]: [f32; 2], [east, north]: [f32; 2], height: f32) -> Solid {
    let half_size = [(east - west) / 2.0, (north - south) / 2.0, height / 2.0];
    Solid::cuboid([west + half_size[0], south + half_size[1], half_size[2]], half_size)
}

/// A slab that rises eastward from the floor.
fn ramp([west, y]: [f32; 2], length: f32, height: f32) -> Solid {
    let angle = math::atan2(height, length);
    let ([cos, sin], [half_cos, half_sin]) = (math::direction(angle), math::direction(angle / 2.0));
    Solid::Shape {
        shape: Shape::Cuboid { half_size: [math::hypot(length, height) / 2.0, 2.0, 0.2] },
        at: [west + length / 2.0 + 0.2 * sin, y, height / 2.0 - 0.2 * cos],
        rotation: [0.0, -half_sin, 0.0, half_cos],
    }
}

fn opposite(solid: &Solid) -> Solid {
    let &Solid::Shape { shape, at: [x, y, z], rotation } = solid else { return solid.clone() };
    let turned =
        Rotation::from_quaternion([0.0, 0.0, 1.0, 0.0]) * Rotation::from_quaternion(rotation);
    Solid::Shape { shape, at: [-x, -y, z], rotation: turned.quaternion() }
}

pub fn level() -> Level {
    let mut half = vec![
        block([-33.0, -20.0], [-32.0, 20.0], 8.0),
        block([-33.0, 20.0], [33.0, 21.0], 8.0),
        // The walls of a base.
        block([-24.0, -6.0], [-23.0, 6.0], 4.0),
        block([-32.0, -10.0], [-24.0, -9.0], 4.0),
        block([-27.0, 10.0], [-18.0, 11.0], 4.0),
        // The gallery, its ramp and its screens.
        block([-12.0, 15.0], [6.0, 20.0], 3.0),
        ramp([-21.0, 18.0], 9.0, 3.0),
        block([-10.0, 14.5], [-5.0, 15.0], 5.5),
        block([0.0, 14.5], [3.0, 15.0], 4.1),
        // Cover.
        block([-15.0, 2.0], [-14.0, 10.0], 3.5),
        block([-19.0, -13.0], [-11.0, -12.0], 3.5),
        block([-18.0, -5.0], [-16.0, -3.0], 1.0),
        block([-16.0, -5.0], [-14.0, -3.0], 2.0),
        block([-8.0, 8.0], [-6.0, 10.0], 1.0),
        block([-5.0, -12.0], [-3.0, -8.0], 3.0),
        block([-4.0, 2.5], [-1.0, 4.0], 3.5),
    ];
    half.extend((0..7_u8).map(f32::from).map(|stair| {
        block([-8.2 + 0.6 * stair, -2.0], [-7.6 + 0.6 * stair, 2.0], 0.3 + 0.3 * stair)
    }));
    let mut solids = vec![
        Solid::cuboid([0.0, 0.0, -0.5], [33.0, 21.0, 0.5]),
        block([-4.0, -4.0], [4.0, 4.0], 2.4),
        block([-0.8, -0.8], [0.8, 0.8], 7.0),
    ];
    solids.extend(half.iter().map(opposite));
    solids.extend(half);
    Level::new(20.0, solids).expect("the arena is within range")
}

/// Where soldiers come back to life, and where bots stroll to.
pub fn spawns() -> impl Iterator<Item = Point3> {
    let both = |[x, y, z]: [f64; 3]| [Point3::new(x, y, z + 0.05), Point3::new(-x, -y, z + 0.05)];
    SPAWNS.into_iter().flat_map(both)
}
