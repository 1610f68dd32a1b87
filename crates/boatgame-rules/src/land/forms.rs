//! The forms that the second generator's islands take. Each is a few lobes of land, which noise then roughens.

use std::f32::consts::TAU;

use glam::{Vec2, vec2};
use wakeline::{Random, math};

/// How far a dock on a twin island is from the middle of the neck, which leaves a canal clear of its protected land.
const DOCK_FROM_NECK: f32 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// One mass with headlands.
    Lump,
    /// A large one, with many.
    Mainland,
    /// Islets in a curved row.
    Chain,
    /// A low ring round a lagoon, with one way in.
    Atoll,
    /// Two large masses, joined by a low neck at the centre.
    Twin,
}

/// The land within `radius` of a line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lobe {
    pub(crate) from: Vec2,
    along: Vec2,
    /// `along`, divided by its length squared.
    gauge: Vec2,
    pub(crate) radius: f32,
}

impl Lobe {
    fn new(from: Vec2, to: Vec2, radius: f32) -> Self {
        let along = to - from;
        Self { from, along, gauge: along / along.length_squared().max(1.0), radius }
    }

    fn round(middle: Vec2, radius: f32) -> Self {
        Self::new(middle, middle, radius)
    }

    /// How far outside it a place is.
    pub(crate) fn distance(&self, at: Vec2) -> f32 {
        let offset = at - self.from;
        (offset - self.along * offset.dot(self.gauge).clamp(0.0, 1.0)).length() - self.radius
    }
}

impl Form {
    pub(crate) fn is_large(self) -> bool {
        matches!(self, Self::Mainland | Self::Twin)
    }

    /// The lobes of an island that lies along `axis`, and within `extent` of its centre. The first is the largest.
    pub(crate) fn lobes(self, extent: f32, axis: Vec2, random: &mut Random) -> Vec<Lobe> {
        let way = |turns: f32| axis.rotate(math::direction(turns * TAU).into());
        match self {
            Self::Lump => {
                let core = extent * random.between(0.45..0.6);
                let mut lobes = vec![Lobe::new(axis * -0.2 * extent, axis * 0.2 * extent, core)];
                for turns in [0.0, 0.33, 0.62] {
                    let way = way(turns + random.between(-0.1..0.1));
                    let radius = extent * random.between(0.14..0.32);
                    // One that starts far out is a stack, or an islet.
                    let start = if random.chance(0.3) { extent - radius } else { 0.0 };
                    lobes.push(Lobe::new(way * start, way * (extent - radius), radius));
                }
                lobes
            }
            Self::Mainland => {
                let mut lobes =
                    vec![Lobe::new(axis * -0.22 * extent, axis * 0.22 * extent, 0.4 * extent)];
                for index in 0..7_u8 {
                    let way = way((f32::from(index) + random.between(-0.35..0.35)) / 7.0);
                    let radius = extent * random.between(0.06..0.22);
                    let tip = way * (extent - radius) * random.between(0.65..1.0);
                    let start = if radius < 0.09 * extent {
                        tip
                    } else {
                        way.perp() * random.between(-0.3..0.3) * extent
                    };
                    lobes.push(Lobe::new(start, tip, radius));
                }
                lobes
            }
            Self::Chain => {
                let bend = random.between(-0.5..0.5);
                let islets = [(-0.25, 0.27), (0.3, 0.15), (-0.83, 0.12), (0.64, 0.09), (0.9, 0.05)];
                let islet = |(along, radius): (f32, f32)| {
                    let middle = vec2(along, bend * (along * along - 0.3));
                    let radius = radius * random.between(0.85..1.15);
                    let middle = middle.clamp_length_max(1.0 - radius);
                    Lobe::round(axis.rotate(middle) * extent, radius * extent)
                };
                islets.map(islet).into()
            }
            Self::Atoll => {
                let corners = [0.06, 0.17, 0.28, 0.39, 0.5, 0.61, 0.72, 0.83, 0.94]
                    .map(|turns| way(turns) * (extent - 18.0) * random.between(0.85..1.0));
                let mut lobes = vec![Lobe::round(corners[4], 18.0)];
                for ends in corners.windows(2) {
                    lobes.push(Lobe::new(ends[0], ends[1], random.between(6.0..12.0)));
                }
                lobes
            }
            Self::Twin => {
                let mut lobes = Vec::new();
                for (side, radii) in [(1.0, 0.3..0.36), (-1.0, 0.15..0.26)] {
                    let radius = extent * random.between(radii);
                    let middle = axis * side * (54.0 + radius)
                        + axis.perp() * random.between(-0.6..0.6) * radius;
                    lobes.push(Lobe::round(middle, radius));
                    lobes.push(Lobe::new(axis * side * 64.0, middle, 18.0));
                    // The middle headland goes all the way out, which is what makes the way round long.
                    for (turns, length) in [(-0.17, 0.5), (0.0, 1.0), (0.17, 0.5)] {
                        let way = way(turns + random.between(-0.08..0.08)) * side;
                        let headland = extent * random.between(0.07..0.17);
                        let tip = middle + way * extent * length * random.between(0.6..1.2);
                        lobes.push(Lobe::new(
                            middle,
                            tip.clamp_length_max(extent - headland),
                            headland,
                        ));
                    }
                }
                lobes.push(Lobe::new(axis * -60.0, axis * 60.0, 10.0));
                lobes
            }
        }
    }

    /// A place on land, and a way out from there along which a dock might stand.
    pub(crate) fn dock_line(self, lobes: &[Lobe], axis: Vec2, random: &mut Random) -> [Vec2; 2] {
        let mut side = || if random.chance(0.5) { 1.0 } else { -1.0 };
        match self {
            Self::Twin => [axis * side() * DOCK_FROM_NECK, axis.perp() * side()],
            _ => [lobes[0].from, math::direction(random.between(0.0..TAU)).into()],
        }
    }
}
