//! Says how far a place is from shallow water, between samples that are remembered. A boat by a shore asks that
//! two dozen times in a tick, and the second generator's coasts are slow to work out.

use glam::{Vec2, vec2};

use crate::land::{lobed::Lobed, memo::Memo};

/// A tile has this many samples along each edge, so many metres apart.
const SAMPLES: usize = 5;
const SPACING: f32 = 2.0;
const TILE_WIDTH: f32 = (SAMPLES - 1) as f32 * SPACING;
/// Samples are in sixteenths of a metre, and so stop at about 8 m.
const STEPS_PER_METRE: f32 = 16.0;
/// A tile whose middle is this far out has no sample under that.
const FAR_OUT: f32 = 24.0;

thread_local! {
    /// The samples lie in the slot, because a tile is seldom still in the processor's cache a tick later.
    static TILES: Memo<[i8; SAMPLES * SAMPLES], 256> = Memo::new();
}

/// As [`Lobed::off_shoals`], up to about 8 m either way. `identity` is the island's.
pub(crate) fn distance(lobed: &Lobed, identity: u64, at: Vec2) -> f32 {
    let tile = (at / TILE_WIDTH).floor();
    let corner = tile * TILE_WIDTH;
    let work_out = || {
        let sample = |index: usize| {
            let at = corner + vec2((index % SAMPLES) as f32, (index / SAMPLES) as f32) * SPACING;
            (lobed.off_shoals(at) * STEPS_PER_METRE).round() as i8
        };
        let is_near = lobed.off_shoals(corner + TILE_WIDTH / 2.0) < FAR_OUT;
        if is_near { std::array::from_fn(sample) } else { [i8::MAX; _] }
    };
    let between = |samples: &[i8; SAMPLES * SAMPLES]| {
        let place = (at - corner) / SPACING;
        let low = place.floor().min(Vec2::splat((SAMPLES - 2) as f32));
        let (first, share) = (low.y as usize * SAMPLES + low.x as usize, place - low);
        let [near, far] = [first, first + SAMPLES].map(|index| {
            f32::from(samples[index]) * (1.0 - share.x) + f32::from(samples[index + 1]) * share.x
        });
        near * (1.0 - share.y) + far * share.y
    };
    // Tiles count from an island's centre, so each island is shifted to its own part of the memo.
    let shift = [identity as u8, (identity >> 8) as u8].map(i32::from);
    let key = (identity, [tile.x as i32 + shift[0], tile.y as i32 + shift[1]]);
    TILES.with(|tiles| tiles.read(key, work_out, between)) / STEPS_PER_METRE
}
