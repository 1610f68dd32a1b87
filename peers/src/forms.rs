//! What bevy_replicon sends of a pawn, and of its player's controls.

use std::f32::consts::{PI, TAU};

use serde::{Serialize, de::DeserializeOwned};
use wakeline::{Point, wire};
use wakeline_bench::{Boat, Pawn, Walker};

pub trait Payload:
    Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync + 'static
{
}

impl<T: Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync + 'static> Payload for T {}

pub trait Replicable: Pawn {
    /// Every field, as an `f32`.
    type Plain: Payload;
    /// As few bytes as Wakeline's own input takes, with no length.
    type Input: Payload + AsRef<[u8]> + for<'a> TryFrom<&'a [u8]>;

    fn plain(&self) -> Self::Plain;

    /// Enough to draw it by, and less than Wakeline's clients get. `width` is the world's, in metres.
    fn packed(&self, width: f32) -> [u8; 6];

    fn input(controls: &Self::Controls) -> Self::Input {
        let input = wire::to_bytes(controls).as_slice().try_into().ok();
        input.expect("a workload's controls have a fixed size")
    }
}

/// Each field is a share from 0 to 1, and its number of bits.
fn pack(at: Point, width: f32, axis_bits: u32, rest: [(f32, u32); 2]) -> [u8; 6] {
    let axes = (at - Point::ORIGIN).map(|axis| (axis / width, axis_bits));
    let word = axes.into_iter().chain(rest).fold(0_u64, |word, (share, bits)| {
        word << bits | (share.clamp(0.0, 1.0) * ((1 << bits) - 1) as f32).round() as u64
    });
    std::array::from_fn(|index| word.to_le_bytes()[index])
}

impl Replicable for Boat {
    type Plain = [f32; 5];
    type Input = [u8; 1];

    fn plain(&self) -> [f32; 5] {
        let ([x, y], [east, north]) = (self.at - Point::ORIGIN, self.velocity);
        [x, y, east, north, self.heading]
    }

    fn packed(&self, width: f32) -> [u8; 6] {
        let speed = self.velocity[0].hypot(self.velocity[1]);
        pack(self.at, width, 17, [(self.heading / TAU + 0.5, 8), (speed / Self::TOP_SPEED, 6)])
    }
}

impl Replicable for Walker {
    type Plain = [f32; 4];
    type Input = [u8; 5];

    fn plain(&self) -> [f32; 4] {
        let [x, y] = self.at - Point::ORIGIN;
        [x, y, self.aim.yaw(), self.aim.pitch()]
    }

    fn packed(&self, width: f32) -> [u8; 6] {
        pack(
            self.at,
            width,
            15,
            [(self.aim.yaw() / TAU + 0.5, 10), (self.aim.pitch() / PI + 0.5, 8)],
        )
    }
}
