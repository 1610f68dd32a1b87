//! The long waves that lift and tilt whatever floats. They follow from the place and the world's time, so every machine
//! shows the same ones at no cost in bytes. They are only in the picture.

use std::f64::consts::TAU;

use glam::{Quat, Vec2, Vec3, vec2};
use wakeline::{Point, math};

use super::storms::Storms;

/// The waves repeat after this many metres and seconds, which keeps the shader's numbers small.
const TILE: f64 = 256.0;
const PERIOD: f64 = 100.0 * TAU;
/// As `swell` in the shader: how many fit the tile along each axis, their rate, and their height in metres.
const WAVES: [(Vec2, f32, f32); 2] = [(vec2(7.0, 4.0), 0.9, 0.42), (vec2(-3.0, 11.0), 1.2, 0.18)];

/// As in the shader: how many times higher the heart of a storm makes them.
const STORM_HEIGHT: f32 = 2.4;

/// The sea around the camera's focus, at one moment.
#[derive(Clone, Copy)]
pub struct Swell {
    /// Where the focus is within its tile.
    pub offset: Vec2,
    pub time: f32,
    pub storms: Storms,
}

impl Swell {
    pub fn new(focus: Point, seconds: f64, storms: Storms) -> Self {
        let offset = [focus.x(), focus.y()].map(|metres| metres.rem_euclid(TILE) as f32).into();
        Self { offset, time: (seconds % PERIOD) as f32, storms }
    }

    /// How far the water lifts what floats at a place from the focus, and how it tilts that.
    pub fn bear(&self, place: Vec3) -> (f32, Quat) {
        let (mut height, mut slope) = (0.0, Vec2::ZERO);
        let growth = 1.0 + (STORM_HEIGHT - 1.0) * self.storms.force(place.truncate());
        for (count, rate, size) in WAVES {
            let size = size * growth;
            let way = count * (TAU / TILE) as f32;
            let phase = way.dot(place.truncate() + self.offset) + self.time * rate;
            height += size * math::sin(phase);
            slope += way * size * math::cos(phase);
        }
        (height, Quat::from_rotation_arc(Vec3::Z, (-slope).extend(1.0).normalize()))
    }
}

#[test]
fn two_cameras_see_the_same_water_at_one_place_and_time() {
    let place = Point::new(1_000_250.0, -3.0);
    let bear = |focus: Point, seconds| {
        let storm = boatgame_rules::Storm {
            centre: place + [200.0, 0.0],
            track: Vec2::ZERO,
            strength: 1.0,
        };
        Swell::new(focus, seconds, Storms::only(focus, Some(storm)))
            .bear(Vec2::from(place - focus).extend(0.0))
    };
    let mut heights = Vec::new();
    for seconds in (0..40).map(|step| f64::from(step) * 0.25) {
        let (height, tilt) = bear(place, seconds);
        let (far_height, far_tilt) = bear(place + [90.0, 40.0], seconds + PERIOD);
        assert!((height - far_height).abs() < 1e-3 && tilt.abs_diff_eq(far_tilt, 1e-3));
        heights.push(height);
    }
    assert!(heights.iter().any(|&it| it > 0.25) && heights.iter().any(|&it| it < -0.25));
}
