//! The second generator's islands: lobes of land that run together, with cliffs, a reef or a lagoon.

use glam::Vec2;
use wakeline::Random;

use crate::land::{
    clearance::DRAUGHT,
    dock::Dock,
    forms::{Form, Lobe},
    noise::{noise_at, smoothstep},
    shore::{SHELF_SLOPE, beach},
};

/// Lobes that are within this many metres of each other run together.
const BLEND: f32 = 12.0;
/// How far noise moves the coast, and how far out to sea it is worked out, in metres.
const ROUGHNESS: f32 = 7.0;
const OPEN_SEA: f32 = 70.0;
/// The room that is left around the lobes, for noise, a reef and the sea floor.
const SURROUND: f32 = 54.0;
/// A reef lies this far offshore, and its crest is this deep.
const REEF_OFFSHORE: f32 = 21.0;
const REEF_DEPTH: f32 = 0.24;
const REEF_SLOPE: f32 = 0.3;
/// No reef comes this near the way out from a dock, or through a neck.
const LANE: f32 = 27.0;
const LAGOON_DEPTH: f32 = 2.0;
const DOCK_TRIES: usize = 12;

#[derive(Debug)]
pub(crate) struct Lobed {
    form: Form,
    axis: Vec2,
    reach: f32,
    lobes: Vec<Lobe>,
    peak: f32,
    cliff: f32,
    /// Noise leaves a gap in the reef wherever it is above this.
    reef: Option<f32>,
    pub(crate) dock: Dock,
    pub(crate) arch_way: Option<Vec2>,
    pub(crate) noise_seed: i32,
}

impl Lobed {
    pub(crate) fn grow(form: Form, reach: f32, axis: Vec2, random: &mut Random) -> Self {
        let lobes = form.lobes(reach - SURROUND, axis, random);
        let (peaks, cliffs, reef_chance) = match form {
            Form::Lump => (0.2..0.6, 5.0..17.0, 0.35),
            Form::Mainland => (0.3..0.42, 14.0..22.0, 0.3),
            Form::Chain => (0.2..0.6, 8.0..16.0, 0.4),
            Form::Atoll => (0.1..0.2, 0.0..1.0, 1.0),
            Form::Twin => (0.3..0.45, 13.0..20.0, 0.4),
        };
        let mut lobed = Self {
            form,
            axis,
            reach,
            peak: lobes[0].radius * random.between(peaks),
            lobes,
            cliff: random.between(cliffs),
            reef: random.chance(reef_chance).then(|| random.between(-0.2..0.25)),
            dock: Dock { root: Vec2::ZERO, outward: axis },
            arch_way: None,
            noise_seed: (random.bits() >> 40) as i32,
        };
        lobed.dock = lobed.find_dock(random);
        let outward = lobed.dock.outward;
        let arch_way = (outward.perp() * random.between(-1.5..1.5) - outward).normalize();
        lobed.arch_way = (form == Form::Lump && random.chance(0.5)).then_some(arch_way);
        lobed
    }

    /// The first site that has water to moor in and land for a shed, or else the one that lacks least.
    fn find_dock(&self, random: &mut Random) -> Dock {
        let mut best = (f32::MAX, self.dock);
        for _ in 0..DOCK_TRIES {
            let [from, outward] = self.form.dock_line(&self.lobes, self.axis, random);
            let dock = Dock { root: from + outward * self.coast(from, outward), outward };
            let needs = [(24.0, 17.0), (56.0, 36.0), (-8.0, -5.0)];
            let lack = |(along, offshore): (f32, f32)| {
                ((offshore - self.offshore(dock.along(along))) * along.signum()).max(0.0)
            };
            let lack: f32 = needs.map(lack).into_iter().sum();
            if lack == 0.0 {
                return dock;
            } else if lack < best.0 {
                best = (lack, dock);
            }
        }
        best.1
    }

    /// How far from a place on land the last shore is, along a unit vector.
    pub(crate) fn coast(&self, from: Vec2, outward: Vec2) -> f32 {
        let mut distance = self.reach + from.length();
        while distance > 0.0 {
            let offshore = self.offshore(from + outward * distance);
            if offshore < 0.3 {
                break;
            }
            distance -= (0.7 * offshore).max(0.3);
        }
        distance
    }

    /// The way across its neck, which is at its centre.
    pub(crate) fn neck(&self) -> Option<Vec2> {
        (self.form == Form::Twin).then(|| self.axis.perp())
    }

    /// How far a place is from the neck, as a share from 0 to 1. Near it the land is low and even.
    fn away_from_neck(&self, at: Vec2) -> f32 {
        self.neck().map_or(1.0, |_| smoothstep(28.0, 75.0, at.length()))
    }

    pub(crate) fn offshore(&self, at: Vec2) -> f32 {
        let smooth = self.lobes.iter().fold(f32::MAX, |nearest, lobe| {
            let distance = lobe.distance(at);
            let closeness = (BLEND - (nearest - distance).abs()).max(0.0);
            nearest.min(distance) - closeness * closeness / (4.0 * BLEND)
        });
        if smooth > OPEN_SEA {
            return smooth;
        }
        let roughness = ROUGHNESS * (0.35 + 0.65 * self.away_from_neck(at));
        smooth + roughness * noise_at(self.noise_seed, 4, 0.016, 2, at)
    }

    /// How far a place is from the reef's crest, if that may be near enough to matter.
    fn off_reef(&self, at: Vec2, offshore: f32) -> Option<f32> {
        let threshold = self.reef.filter(|_| (0.0..OPEN_SEA).contains(&offshore))?;
        let gap = (noise_at(self.noise_seed, 5, 0.007, 1, at) - threshold) * 40.0;
        let from_dock = at - self.dock.root;
        let off_lane =
            at.distance(self.dock.along(from_dock.dot(self.dock.outward).max(0.0))).min(match self
                .form
            {
                Form::Twin => at.dot(self.axis).abs(),
                // Its lagoon, and the way in.
                Form::Atoll => at
                    .distance(self.axis * at.dot(self.axis).max(0.0))
                    .min(LANE + at.length() - (self.reach - SURROUND - 12.0)),
                _ => f32::MAX,
            });
        // It ends bluntly, because a point could wedge itself into a hull.
        let end = 3.0 * gap.max(LANE - off_lane).max(0.0);
        Some((Vec2::new(offshore - REEF_OFFSHORE, end).length() - 2.0).max(0.0))
    }

    /// About how far a place is from water that is too shallow for a boat. In such water it is negative.
    pub(crate) fn off_shoals(&self, at: Vec2) -> f32 {
        let offshore = self.offshore(at);
        let off_reef =
            self.off_reef(at, offshore).map(|it| it - (DRAUGHT - REEF_DEPTH) / REEF_SLOPE);
        (offshore - DRAUGHT / SHELF_SLOPE).min(off_reef.unwrap_or(f32::MAX))
    }

    pub(crate) fn height(&self, at: Vec2) -> f32 {
        let inland = -self.offshore(at);
        if inland <= 0.0 {
            return self.sea_floor(at, -inland);
        }
        let is_high = smoothstep(14.0, 40.0, at.distance(self.dock.root)) * self.away_from_neck(at);
        let steepness = smoothstep(0.0, 0.35, noise_at(self.noise_seed, 1, 0.008, 1, at));
        let cliff = self.cliff * steepness * smoothstep(0.0, 5.0, inland);
        let ridges = 1.0 - noise_at(self.noise_seed, 2, 0.008, 2, at).abs();
        let hills = self.peak
            * (0.3 + 0.7 * ridges * ridges)
            * smoothstep(9.0, 0.7 * self.lobes[0].radius + 12.0, inland);
        beach(inland) + (cliff + hills) * is_high
    }

    fn sea_floor(&self, at: Vec2, offshore: f32) -> f32 {
        let reef = self.off_reef(at, offshore).map(|it| REEF_DEPTH + it * REEF_SLOPE);
        let outside = (at.length() - (self.reach - SURROUND - 20.0)).max(0.0);
        let lagoon = (self.form == Form::Atoll).then_some(LAGOON_DEPTH + outside * SHELF_SLOPE);
        -reef.into_iter().chain(lagoon).fold(offshore * SHELF_SLOPE, f32::min)
    }
}
