//! Says who could see whom by the time the news has reached them, for hiding the others.

use rapier3d::prelude::Vector;
use wakeline::{ActorId, Input, PlayerId, Referee};

use crate::{character::Gait, level::Level, shape::vector};

/// Two frames at the usual rate: one until the server asks again, and one in hand.
const SPARE_SECONDS: f32 = 0.1;
/// A player's lag is taken to be at least this, since it is unknown at first.
const LEAST_LAG_SECONDS: f32 = 0.1;

impl Level {
    /// A test for [`Rules::hidden`](wakeline::Rules::hidden): whether a player's character could have any of another in
    /// sight, from anywhere that it can run or jump to within the player's [lag](Referee::lag_exact). Both have this gait.
    ///
    /// It casts up to 55 rays, so it can miss a glimpse through a slit. A player who has no actor sees nobody.
    pub fn may_see<I: Input>(
        &self,
        world: &Referee<I>,
        player: PlayerId,
        other: ActorId,
        gait: &Gait,
    ) -> bool {
        let own = world.actor_of(player).and_then(|actor| world.locate(actor));
        let Some((own, other)) = own.zip(world.locate(other)) else { return false };
        let seconds = (world.lag_exact(player) * world.dt()).max(LEAST_LAG_SECONDS) + SPARE_SECONDS;
        let (eye, head) = (vector(gait.eye(own.at)), vector(gait.eye(other.at)));
        if self.is_clear_between(eye, head) {
            return true;
        }

        let ahead = (head - eye).with_z(0.0).normalize_or(Vector::X);
        let side = Vector::Z.cross(ahead);
        let moved = |from: Vector, way: Vector| from + way * (self.cast(from, way, 1.0) * 0.98);
        let reach = gait.radius + gait.speed * SPARE_SECONDS;
        let parts = [
            moved(head, Vector::Z * (gait.head_radius + gait.jump_speed * SPARE_SECONDS)),
            moved(head, side * reach),
            moved(head, -side * reach),
            vector(other.at) + Vector::Z * gait.head_radius,
        ];
        let (run, leap) = (gait.speed * seconds, gait.jump_speed * seconds);
        let slant = std::f32::consts::FRAC_1_SQRT_2;
        let ways = [Vector::ZERO, side * run, -side * run, Vector::Z * leap, ahead * run]
            .into_iter()
            .chain([side, -side].map(|side| (side + ahead) * slant * run))
            .chain([side, -side].map(|side| (side - ahead) * slant * run))
            .chain([(ahead * run + Vector::Z * leap) * slant]);
        ways.map(|way| if way == Vector::ZERO { eye } else { moved(eye, way) })
            .any(|eye| parts.iter().any(|&part| self.is_clear_between(eye, part)))
    }
}
