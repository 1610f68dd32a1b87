//! The two forms in which bevy_replicon is given a pawn's state.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wakeline::Point;

use crate::game::{ACTION_BITS, PITCH_BITS, Played, Pose};

pub trait Form<P>:
    Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync + 'static
{
    fn of(pawn: &P) -> Self;

    fn point(&self) -> Point;
}

/// A [`Pose`], in six bytes with no length.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Packed([u8; 6]);

/// Every field, as the simulation has it.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Plain<D> {
    at: [f32; 2],
    details: D,
}

/// The bits of each axis: what the other fields leave. People on foot have a small world, and boats a large one.
fn axis_bits<P: Played>() -> u32 {
    let others = if P::KIND.has_aim() { PITCH_BITS + ACTION_BITS } else { 0 };
    (48 - P::KIND.yaw_bits() - others) / 2
}

impl<P: Played> Form<P> for Packed {
    fn of(pawn: &P) -> Self {
        let Pose { at: [x, y], yaw, pitch, actions } = pawn.pose();
        let axis = axis_bits::<P>();
        assert!(x.max(y) >> axis == 0, "the world is too large for a packed pose");
        let fields = [
            (actions, ACTION_BITS),
            (pitch, PITCH_BITS),
            (yaw, P::KIND.yaw_bits()),
            (y, axis),
            (x, axis),
        ];
        let word =
            fields.iter().fold(0_u64, |word, &(value, bits)| word << bits | u64::from(value));
        Self(std::array::from_fn(|index| word.to_le_bytes()[index]))
    }

    fn point(&self) -> Point {
        let word = self.0.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let axis = axis_bits::<P>();
        let at = [word, word >> axis].map(|bits| (bits % (1 << axis)) as u32);
        Pose { at, ..Pose::default() }.point()
    }
}

impl<P: Played> Form<P> for Plain<P::Details> {
    fn of(pawn: &P) -> Self {
        Self { at: pawn.at() - Point::ORIGIN, details: pawn.details() }
    }

    fn point(&self) -> Point {
        Point::ORIGIN + self.at
    }
}
