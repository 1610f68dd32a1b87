//! Stores what players have dug and built, in chunks of density samples a metre apart that replace the seed's.

use glam::{Vec2, vec3};
use wakeline::{
    Wire,
    ground::{Ground, Site},
};

use crate::land::{column, generator::Generator, spot::Spot, terrain::Terrain};

/// Land can be changed between these heights.
const LOWEST: i8 = -10;
const HIGHEST: i8 = 70;
/// Edits stay this far inside an island's reach, so that only those near an island need look for them.
const MARGIN: f32 = 6.0;
const STEPS_PER_METRE: f32 = 60.0;
/// What one stroke adds at its centre.
const DIG: f32 = -0.9;
const BUILD: f32 = 0.6;

/// One chunk of the land.
#[derive(Wire, Clone, Debug, Default, PartialEq, Eq)]
pub struct Land {
    /// From the lowest up. Only those that were touched are here.
    #[wire(max_len = (HIGHEST - LOWEST + 1) as usize)]
    layers: Vec<Layer>,
}

#[derive(Wire, Clone, Debug, PartialEq, Eq)]
struct Layer {
    z: i8,
    /// Row by row. Zero is untouched, which compresses to nothing.
    samples: [i8; Land::WIDTH * Land::WIDTH],
}

/// One touch of a soft, round brush.
#[derive(Wire, Clone, Debug)]
pub struct Stroke {
    /// Its centre.
    pub at: Spot,
    /// Whether it builds, or else digs.
    pub builds: bool,
    /// The world's. An edit cannot read a global.
    pub generator: Generator,
}

impl Stroke {
    /// How far it reaches from its centre, in metres.
    pub const RADIUS: f32 = 2.8;
}

impl Land {
    /// Samples, and metres, along a chunk's edge.
    pub const WIDTH: usize = 16;
    /// No density is further from zero than this.
    pub const DENSEST: f32 = column::DENSEST;

    /// The density at a column and row of this chunk and a height, if it was touched.
    pub fn sample(&self, [x, y]: [usize; 2], z: i32) -> Option<f32> {
        // Layers mostly have no gaps between them, and a search would read a line of the cache for each that it tries.
        let counted = usize::try_from(z.checked_sub(self.layers.first()?.z.into())?).ok()?;
        let layer = match self.layers.get(counted) {
            Some(layer) if i32::from(layer.z) == z => counted,
            _ => self.layers.binary_search_by_key(&z, |layer| layer.z.into()).ok()?,
        };
        let sample = self.layers[layer].samples[y * Self::WIDTH + x];
        (sample != 0).then(|| f32::from(sample) / STEPS_PER_METRE)
    }

    /// The lowest and highest heights that were touched.
    pub fn heights(&self) -> Option<[f32; 2]> {
        Some([self.layers.first()?.z.into(), self.layers.last()?.z.into()])
    }

    /// As it is saved: for each touched layer from the lowest up, its height and its 256 samples, as signed bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let numbers =
            self.layers.iter().flat_map(|layer| [layer.z].into_iter().chain(layer.samples));
        numbers.map(i8::cast_unsigned).collect()
    }

    /// The chunk that gave these [bytes](Self::to_bytes), if one can have.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (layers, rest) = bytes.as_chunks::<{ 1 + Self::WIDTH * Self::WIDTH }>();
        let layer = |[z, samples @ ..]: &[u8; 257]| Layer {
            z: z.cast_signed(),
            samples: samples.map(u8::cast_signed),
        };
        let layers: Vec<_> = layers.iter().map(layer).collect();
        let is_ordered = layers.is_sorted_by(|a, b| a.z < b.z)
            && layers.iter().all(|it| (LOWEST..=HIGHEST).contains(&it.z));
        (rest.is_empty() && is_ordered).then_some(Self { layers })
    }

    fn set(&mut self, [x, y]: [usize; 2], z: i8, density: f32) {
        let layer = self.layers.binary_search_by_key(&z, |layer| layer.z).unwrap_or_else(|place| {
            self.layers.insert(place, Layer { z, samples: [0; _] });
            place
        });
        let sample = (density * STEPS_PER_METRE).round() as i8;
        self.layers[layer].samples[y * Self::WIDTH + x] = if sample == 0 { -1 } else { sample };
    }
}

impl Ground for Land {
    type Edit = Stroke;

    fn apply(&mut self, stroke: &Stroke, site: &Site) -> bool {
        let Some(island) = Terrain::new(site.seed, stroke.generator).island_at(stroke.at.point)
        else {
            return false;
        };
        let dock = island.dock();
        let centre = stroke.at - Spot::new(site.corner, 0.0);
        let span = |middle: f32, low: f32, high: f32| {
            (middle - Stroke::RADIUS).ceil().max(low) as i8
                ..=(middle + Stroke::RADIUS).floor().min(high) as i8
        };
        let across = |middle: f32| span(middle, 0.0, (Self::WIDTH - 1) as f32);
        let mut has_changed = false;
        for (x, y) in across(centre.x).flat_map(|x| across(centre.y).map(move |y| (x, y))) {
            let index = [x as usize, y as usize];
            let at = island.local(site.corner + Vec2::new(x.into(), y.into()));
            if dock.protects(at) || at.length() > island.reach() - MARGIN {
                continue;
            }
            let column = island.column(at);
            for z in span(centre.z, LOWEST.into(), HIGHEST.into()) {
                let offset = vec3(x.into(), y.into(), z.into()) - centre;
                let nearness =
                    (1.0 - offset.length_squared() / (Stroke::RADIUS * Stroke::RADIUS)).max(0.0);
                let limited = |density: f32| density.clamp(-Self::DENSEST, Self::DENSEST);
                let before = self
                    .sample(index, z.into())
                    .unwrap_or_else(|| limited(column.density(z.into(), Self::DENSEST)));
                let after =
                    limited(before + nearness * nearness * if stroke.builds { BUILD } else { DIG });
                if (after - before).abs() * STEPS_PER_METRE > 1.0 {
                    self.set(index, z, after);
                    has_changed = true;
                }
            }
        }
        has_changed
    }
}
