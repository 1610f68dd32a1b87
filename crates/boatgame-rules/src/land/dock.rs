//! The geometry of a dock: what bodies collide with, and the zone around it that nobody can dig.

use glam::{Vec2, Vec3, vec3};

/// Nobody can dig or build within this many metres of the line from the shed out to sea, so no dock can be walled in.
const PROTECTED_WIDTH: f32 = 9.0;

/// A pier and its shed, in its island's coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Dock {
    /// Where it meets the shore.
    pub root: Vec2,
    /// The unit vector along it, out to sea.
    pub outward: Vec2,
}

impl Dock {
    /// How far it reaches from the shore, in metres.
    pub const LENGTH: f32 = 16.0;
    /// How wide it is, in metres.
    pub const WIDTH: f32 = 3.6;
    /// Boats within this many metres of its middle are safe.
    pub const SAFE_WATER: f32 = 80.0;
    /// The same, for people on foot.
    pub const SAFE_SHORE: f32 = 20.0;
    /// The corners of its deck, with x out to sea from the root.
    pub const DECK: [Vec3; 2] =
        [vec3(-6.0, -Self::WIDTH / 2.0, 0.95), vec3(Self::LENGTH, Self::WIDTH / 2.0, 1.12)];
    /// The same, of its shed's walls.
    pub const SHED: [Vec3; 2] = [vec3(-11.0, -2.4, 0.0), vec3(-6.0, 2.4, 4.1)];

    /// The place so many metres out to sea from its root.
    pub fn along(&self, metres: f32) -> Vec2 {
        self.root + self.outward * metres
    }

    /// Whether the land there can be neither dug nor built on.
    pub fn protects(&self, at: Vec2) -> bool {
        let nearest = self.along(self.own(at).x.max(Self::SHED[0].x));
        nearest.distance(at) < PROTECTED_WIDTH
    }

    pub(crate) fn covers(&self, at: Vec2) -> bool {
        let Vec2 { x, y } = self.own(at);
        (0.0..Self::LENGTH).contains(&x) && y.abs() < Self::WIDTH / 2.0
    }

    /// How far a place is from the part of it that stands in the sea.
    pub(crate) fn off_pier(&self, at: Vec2) -> f32 {
        let (own, half) = (self.own(at), Self::WIDTH / 2.0);
        own.distance(own.clamp(Vec2::new(0.0, -half), Vec2::new(Self::LENGTH, half)))
    }

    /// The distance to its timber, and the way out from there. Inside it, the way out is up.
    pub(crate) fn distance(&self, at: Vec3) -> (f32, Vec3) {
        let own = self.own(at.truncate()).extend(at.z);
        let [deck, shed] = [Self::DECK, Self::SHED].map(|[low, high]| {
            let away = own - own.clamp(low, high);
            if away == Vec3::ZERO {
                (own.z - high.z, Vec3::Z)
            } else {
                (away.length(), away.normalize())
            }
        });
        let (distance, way) = if deck.0 < shed.0 { deck } else { shed };
        (distance, self.outward.rotate(way.truncate()).extend(way.z))
    }

    fn own(&self, at: Vec2) -> Vec2 {
        Vec2::new(self.outward.dot(at - self.root), self.outward.perp_dot(at - self.root))
    }
}
